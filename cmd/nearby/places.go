package main

type placesCommands struct{}
