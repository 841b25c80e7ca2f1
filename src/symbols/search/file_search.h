/* Finds a binary's files. A file from another build is never returned: its names would be wrong. */
#pragma once

#include "symbols/search/binary_files.h"

char *search_under_symfs(const NamingOptions *options, const char *path);

/* Whether the recording has this machine's host name and kernel release. */
bool search_is_recording_host(const NamingOptions *options);

/* Whether the recording has a host name, and it is not this machine's. */
bool search_is_foreign(const NamingOptions *options);

/* The file that ran, or vmlinux for the kernel. On failure NULL, perhaps with a warning set. */
ElfFile *search_binary(BinaryFiles *files);
/* A separate debug file, with the sections that were stripped from `file`. */
ElfFile *search_debug_file(BinaryFiles *files, const ElfFile *file);
/* The supplementary file into which dwz moved the shared DWARF of `file`. */
ElfFile *search_shared_dwarf(BinaryFiles *files, const ElfFile *file);
