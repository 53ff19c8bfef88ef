"""The transfer service's messages, which make proto generates."""
