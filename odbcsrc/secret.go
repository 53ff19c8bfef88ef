package odbcsrc

// HasSecret reports whether a connection string may hold a password or a key. One that cannot be read may.
func HasSecret(connectionString string) bool {
	all, err := parseAttributes(connectionString)
	return err != nil || all.hide(connectionString) != connectionString
}
