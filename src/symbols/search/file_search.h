/* Finding a binary's files. One from another build is never returned: its names would be wrong. */
#pragma once

#include "symbols/search/binary_files.h"

char *search_under_symfs(const NamingOptions *options, const char *path);

/* Whether the recording has this machine's host name and kernel release. */
bool search_is_recording_host(const NamingOptions *options);

/* Whether it says that it was made under another host name. */
bool search_is_foreign(const NamingOptions *options);

/* The file that ran, or vmlinux for the kernel. NULL, perhaps with the binary's trouble set. */
ElfFile *search_binary(BinaryFiles *files);
/* A separate file that has what `file` was stripped of. */
ElfFile *search_debug_file(BinaryFiles *files, const ElfFile *file);
/* The file of DWARF that dwz moved out of `file` to be shared. */
ElfFile *search_shared_dwarf(BinaryFiles *files, const ElfFile *file);
