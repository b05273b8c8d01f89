package config

// ClusterSettings is the cluster part of Config.
type ClusterSettings struct{}

// Clustered reports whether the node keeps its state in Valkey and PostgreSQL.
func (c *Config) Clustered() bool { return false }

func (c *Config) defaultCluster() {}

func (c *Config) validateCluster() error { return nil }
