"""The command line. It turns flags into one frozen config; nothing below it sees a flag."""
