"""Readers and writers of the files that users and other programs exchange."""
