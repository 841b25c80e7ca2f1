/* Works out from an mmap record which binary was mapped. */
#pragma once

#include "perfdata/record.h"
#include "symbols/binary.h"

typedef char JitMapPath[sizeof "/tmp/perf--2147483648.map"];

/* A JIT maps its dump only so that the recording will have the path. */
bool mmap_is_jit_dump(const MmapRecord *mmap);

/* The path in these two results may point at `jit_path`. */
BinaryIdentity mmap_identity_of_jit(i32 pid, u64 generation, JitMapPath jit_path);
BinaryIdentity mmap_identity_in_process(const MmapRecord *mmap, bool is_64_bit_kernel,
                                        JitMapPath jit_path);

/* False for a mapping that is neither the kernel nor a module. May widen the mapping. */
bool mmap_identity_in_kernel(MmapRecord *mmap, BinaryIdentity *identity);
