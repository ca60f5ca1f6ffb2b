"""Readers that list a source's files with their classes: folders, tables, archives, arrays and MURA."""
