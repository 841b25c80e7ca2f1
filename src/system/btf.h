/* Walks the types in BTF, as the running kernel gives it for itself or for a BPF program. */
#pragma once

#include "base/cursor.h"

/* Newer than the oldest supported <linux/btf.h>. */
enum { BTF_DECL_TAG = 17, BTF_ENUM64 = 19 };

typedef struct {
    Cursor types;
    Bytes names;
} BtfReader;

typedef struct {
    u32 kind; /* BTF_KIND_... */
    u32 name; /* for btf_name */
    u32 member_count;
    Cursor details; /* its members, or whatever else its kind has */
} BtfType;

/* If `btf` is damaged, the reader has no types. */
BtfReader btf_reader(Bytes btf);
/* The first type's id is 1. False at the end, or at a kind that is unknown. */
bool btf_next_type(BtfReader *reader, BtfType *type);
/* NULL if it is out of bounds. */
const char *btf_name(const BtfReader *reader, u32 offset);
