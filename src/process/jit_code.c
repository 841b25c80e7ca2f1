#include "process/jit_code.h"

#include "process/mmap_identity.h"
#include "symbols/jit/jit.h"

static void add_placements(AddressSpace *space, const Binary *binary, const GArray *placements,
                           guint from)
{
    for (guint i = from; placements && i < placements->len; i++) {
        const JitPlacement *code = &g_array_index(placements, JitPlacement, i);
        mappings_add(&space->jit_code, &space->arena, code->address, code->size,
                     &(Mapping){.since = code->time,
                                .to_offset = code->offset - code->address,
                                .binary = code->offset ? binary->index : 0,
                                .is_executable = true,
                                .is_jit = true});
    }
}

static void map_listed_code(AddressSpace *space, const Binary *code)
{
    const GArray *placements = jit_attach_map(code, space->forked_at);
    if (space->map != code->index)
        space->map_placements = 0;
    space->map = code->index;
    add_placements(space, code, placements, space->map_placements);
    space->map_placements = placements ? placements->len : 0;
}

/* If there are both a map and a dump, the dump takes precedence, so it is added last. */
static void map_dumped_code(AddressSpace *space, Catalog *catalog, const Binary *dump, u64 moment)
{
    const Binary *code = mmap_binary_of_jit(catalog, dump->identity.pid, dump->identity.generation);
    map_listed_code(space, code);
    const GArray *placements = jit_attach_dump(code, dump, moment);
    if (!placements)
        return;
    add_placements(space, dump, placements,
                   space->dump == dump->index ? space->dump_placements : 0);
    space->dump = dump->index;
    space->dump_placements = placements->len;
}

void jit_code_add_mapping(AddressSpace *space, Catalog *catalog, const Binary *binary, u64 moment)
{
    if (binary->identity.kind == BINARY_JIT_DUMP)
        map_dumped_code(space, catalog, binary, moment);
    else if (space->map != binary->index)
        map_listed_code(space, binary);
}

void jit_code_reload(AddressSpace *space, Catalog *catalog, const Binary *binary)
{
    if (binary->identity.kind == BINARY_JIT_DUMP) {
        jit_reload_dump(binary);
        map_dumped_code(space, catalog, binary, 0);
    } else if (space->map == binary->index) {
        jit_reload_map(binary);
        map_listed_code(space, binary);
    }
}
