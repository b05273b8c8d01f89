// Package faulttest runs the real binary through kills, full disks, damage and floods.
package faulttest
