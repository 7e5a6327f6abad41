"""The IMAP mail source. Other packages use it only through `MailSource`."""
