package console

func (c *Console) operationsPage(v *visit) error {
	health, err := c.Staff.Outbox(v.ctx, v.Caller)
	if err != nil {
		return err
	}
	return v.render("operations", "Operations", health)
}

func (c *Console) compact(v *visit) error {
	v.patiently()
	return v.finish(c.Staff.Compact(v.ctx, v.Caller), c.operationsPage, root+"operations", "compacted")
}
