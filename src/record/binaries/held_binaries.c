#include "record/binaries/held_binaries.h"

#include "base/file/file.h"
#include "base/os/resources.h"
#include "kernel/clock.h"
#include "perfdata/abi.h"
#include "record/binaries/root_dirs.h"
#include "record/jit/code_watch.h"
#include "record/jit/jit_files.h"
#include "record/jit/jit_watcher.h"
#include "symbols/build_id_list.h"
#include "symbols/cache/mapped_file.h"
#include "system/process.h"

#include <sys/mman.h>

enum { MOST_IN_MEMORY = 256 << 20, PART_OF_THE_MEMORY = 8, WATCHED_SLOTS = 1024 };

/* For a copy that the reader of a pipe may need before the next samples. */
#define LONGEST_WAIT NS_PER_SECOND

typedef struct {
    bool is_hit, is_kept, is_jit_code;
} Use;

struct Holdings {
    const Catalog *catalog;
    HoldingOptions options;
    Keeper *keeper;
    JitFollower *jit;
    Roots *roots;
    u64 allowance, memory_left;
    GArray *uses;    /* by binary */
    GPtrArray *hit;  /* in order of their first hits */
    guint caught_up; /* of those, how many have been seen to */
    bool is_awaited; /* a file has gone to the keeper since the last round */
    struct {
        u64 block;
        u32 binary;
    } watched[WATCHED_SLOTS]; /* JIT code that the follower has lately been told of */
};

/* A pipe has no list at its end. */
static bool is_piped(const HoldingOptions *options)
{
    return options->keeping.caches && !options->keeping.lists_build_ids;
}

Holdings *holdings_new(const Catalog *catalog, const HoldingOptions *options)
{
    const u64 share = options->is_live ? 0 : resources_memory() / PART_OF_THE_MEMORY,
              allowance = MIN(share, MOST_IN_MEMORY);
    Holdings *holdings = g_new(Holdings, 1);
    *holdings = (Holdings){
        catalog,
        *options,
        keeper_new(&options->keeping),
        jit_follower_new(
            (FollowingOptions){options->is_live, is_piped(options), options->has_late_samples}),
        roots_new(options->containers),
        allowance,
        allowance,
        .uses = ARRAY_OF(Use),
        .hit = g_ptr_array_new(),
    };
    return holdings;
}

void holdings_free(Holdings *holdings)
{
    keeper_free(holdings->keeper);
    jit_follower_free(holdings->jit);
    roots_free(holdings->roots);
    g_array_unref(holdings->uses);
    g_ptr_array_unref(holdings->hit);
    g_free(holdings);
}

void holdings_succeed(Holdings *holdings, Holdings *earlier)
{
    const Holdings fresh = *holdings;
    holdings->jit = earlier->jit;
    holdings->roots = earlier->roots;
    earlier->jit = fresh.jit;
    earlier->roots = fresh.roots;
    jit_follower_forget_binaries(holdings->jit);
    roots_forget_binaries(holdings->roots);
    keeper_succeed(holdings->keeper, earlier->keeper);
}

static Use *use_of(Holdings *holdings, const Binary *binary)
{
    return ARRAY_SLOT(Use, holdings->uses, binary->index);
}

static void keep(Holdings *holdings, const Binary *binary)
{
    use_of(holdings, binary)->is_kept = true;
    holdings->is_awaited |= binary_is_file(binary);
    keeper_add_binary(holdings->keeper, binary);
}

/* With `once_for`, each container is searched for that binary only once. */
static ElfFile *open_mapped(Holdings *holdings, const Binary *once_for, const MmapRecord *mapping)
{
    ElfFile *file = mapped_file_open(mapping);
    for (unsigned tried = 0; !file && !g_str_has_suffix(mapping->path, DELETED_SUFFIX);) {
        auto_fd found = roots_find(holdings->roots, once_for, mapping, &tried);
        if (found < 0)
            break;
        file = mapped_file_open_candidate(mapping, found);
    }
    return file;
}

static ElfFile *secure(const Holdings *holdings, ElfFile *file, const MmapRecord *mapping,
                       bool is_new)
{
    return mapped_file_secure(file, mapping, is_new ? holdings->memory_left : 0);
}

MappedVersion holdings_find_version(Holdings *holdings, const Binary *binary,
                                    const MmapRecord *mapping, MappingTimes times, bool is_new)
{
    FileVersions *versions = binary_versions(binary);
    FileVersion *latest = &versions->latest;
    if (file_versions_cover(versions, times))
        return (MappedVersion){latest->mark};
    roots_see(holdings->roots, mapping->pid);
    const u64 now = clock_now(CLOCK_REALTIME);
    g_autoptr(ElfFile) file = open_mapped(holdings, latest->seen_at ? NULL : binary, mapping);
    if (!file)
        return (MappedVersion){file_versions_miss(versions, mapping, times)};
    if (holdings->options.fresh_file_at && !file->build_id.size &&
        time_between(timespec_ns(file->status.st_ctim), now) < NS_PER_SECOND)
        *holdings->options.fresh_file_at = clock_now(CLOCK_MONOTONIC);
    file_versions_see(versions, file, now);
    const bool is_had =
        latest->is_held || (file = secure(holdings, g_steal_pointer(&file), mapping, is_new));
    if (!is_had || !file_versions_fit(versions, mapping, times))
        return (MappedVersion){MARK_OF_LOST_VERSION};
    const bool was_held = latest->is_held;
    latest->is_held = true;
    return (MappedVersion){latest->mark, was_held ? NULL : g_steal_pointer(&file)};
}

static bool hold(Holdings *holdings, const Binary *binary, const MmapRecord *mapping,
                 ElfFile *version, bool is_new)
{
    ElfFile *file = version;
    if (!binary_versions(binary) && !binary_is_held(binary))
        file = binary->identity.kind == BINARY_VDSO
                   ? elf_file_from_bytes(
                         process_read_memory(mapping->pid, mapping->start, mapping->size))
                   : secure(holdings, open_mapped(holdings, binary, mapping), mapping, is_new);
    if (!file)
        return false;
    if (!file->is_mapped)
        holdings->memory_left -= MIN(holdings->memory_left, g_bytes_get_size(file->bytes));
    return binary_hold(binary, file);
}

bool holdings_see_mapping(Holdings *holdings, const Binary *binary, const MmapRecord *mapping,
                          ElfFile *version, bool is_new)
{
    const HoldingOptions *options = &holdings->options;
    const bool caches = keeper_caches(holdings->keeper);
    roots_see(holdings->roots, mapping->pid);
    if (options->has_unseen_samples && mapping->protection & PROT_EXEC)
        holdings_see_places(holdings, &(Stack){&(Frame){.binary = binary->index}, .depth = 1});
    if (binary_is_jit(binary) && (options->is_live || caches))
        jit_follower_see_mapping(holdings->jit, binary, mapping, is_new);
    /* A 64-bit program's vdso is the same as perch's own. */
    if (!binary_is_file(binary) || str_equal(binary->identity.path, VDSO_NAME))
        return false;
    const bool is_late = hold(holdings, binary, mapping, version, is_new);
    /* By the time that its first sample is heard of, it may have been rebuilt. */
    const bool is_at_risk =
        is_new ? binary_is_too_large_to_hold(binary) : options->has_late_samples;
    if (use_of(holdings, binary)->is_kept ? is_late
                                          : caches && is_at_risk && binary_may_change(binary))
        keep(holdings, binary);
    return is_late;
}

bool holdings_is_jit_code(const Holdings *holdings, const Binary *binary, const MmapRecord *mapping)
{
    return binary->identity.kind == BINARY_FILE && !mapping->build_id.size &&
           mapping->path[0] == '/' && !binary_has_file(binary) &&
           jit_files_may_name(mapping, jit_follower_has_dump(holdings->jit, mapping->pid));
}

u32 holdings_jit_predecessors(const Holdings *holdings, pid_t pid)
{
    return jit_follower_predecessors(holdings->jit, pid);
}

void holdings_see_fork(Holdings *holdings, pid_t pid, pid_t parent)
{
    roots_see_fork(holdings->roots, pid, parent);
    jit_follower_see_fork(holdings->jit, pid);
}

void holdings_see_exit(Holdings *holdings, pid_t pid)
{
    roots_see_exit(holdings->roots, pid);
    jit_follower_see_exit(holdings->jit, pid);
}

void holdings_end_round(Holdings *holdings)
{
    roots_end_round(holdings->roots);
}

static void see_jit_address(Holdings *holdings, const Frame *frame)
{
    const u64 block = frame->offset / CODE_WATCH_BLOCK;
    typeof(*holdings->watched) *slot = &holdings->watched[(block + frame->binary) % WATCHED_SLOTS];
    if (slot->block == block && slot->binary == frame->binary)
        return;
    *slot = (typeof(*slot)){block, frame->binary};
    jit_follower_see_address(holdings->jit, catalog_binary(holdings->catalog, frame->binary),
                             frame->offset);
}

void holdings_see_places(Holdings *holdings, const Stack *places)
{
    if (G_UNLIKELY(holdings->uses->len < catalog_binaries(holdings->catalog)->len))
        g_array_set_size(holdings->uses, catalog_binaries(holdings->catalog)->len);
    for (const Frame *frame = places->frames; frame < places->frames + places->depth; frame++) {
        Use *use = &g_array_index(holdings->uses, Use, frame->binary);
        if (G_UNLIKELY(!use->is_hit)) {
            const Binary *binary = catalog_binary(holdings->catalog, frame->binary);
            g_ptr_array_add(holdings->hit, (void *)binary);
            use->is_hit = true;
            use->is_jit_code = binary->identity.kind == BINARY_JIT;
        }
        if (use->is_jit_code && frame->offset)
            see_jit_address(holdings, frame);
    }
}

static void hear_of_copy(void *keeper, const Binary *binary, BuildId id)
{
    keeper_add_stand_in(keeper, binary, id);
}

static void catch_up(Holdings *holdings, bool is_end)
{
    while (holdings->caught_up < holdings->hit->len) {
        const Binary *binary = holdings->hit->pdata[holdings->caught_up++];
        if (binary_is_jit(binary))
            jit_follower_see_hit(holdings->jit, binary);
        else if (!use_of(holdings, binary)->is_kept)
            keep(holdings, binary);
    }
    jit_follower_catch_up(holdings->jit, is_end, hear_of_copy, holdings->keeper);
}

void holdings_catch_up(Holdings *holdings)
{
    catch_up(holdings, false);
}

void holdings_take_records(Holdings *holdings, bool is_end, GByteArray *out)
{
    if (is_piped(&holdings->options) && is_end)
        catch_up(holdings, true);
    if (is_piped(&holdings->options) && (is_end || holdings->is_awaited))
        keeper_await(holdings->keeper, is_end ? UINT64_MAX : LONGEST_WAIT);
    holdings->is_awaited = false;
    keeper_take_records(holdings->keeper, out);
}

void holdings_offer_jit_files(Holdings *holdings, const bool *is_hit)
{
    jit_follower_offer(holdings->jit, is_hit);
}

void holdings_mark_binaries(const Holdings *holdings, bool *is_used)
{
    jit_follower_mark_binaries(holdings->jit, is_used);
    for (guint i = 0; i < holdings->uses->len; i++)
        is_used[i] |= g_array_index(holdings->uses, Use, i).is_kept ||
                      g_array_index(holdings->uses, Use, i).is_hit;
}

void holdings_see_retirement(Holdings *holdings)
{
    roots_forget_binaries(holdings->roots);
    jit_follower_see_retirement(holdings->jit);
    u64 in_use = 0;
    FOR_EACH_POINTER(Binary, binary, catalog_binaries(holdings->catalog))
        in_use += binary_size_in_memory(binary);
    holdings->memory_left = holdings->allowance - MIN(in_use, holdings->allowance);
}

GBytes *holdings_finish(Holdings *holdings)
{
    catch_up(holdings, true);
    const GArray *stand_ins = keeper_finish(holdings->keeper, jit_follower_trouble(holdings->jit));
    if (!holdings->options.keeping.lists_build_ids)
        return NULL;
    g_autoptr(GArray) list = id_list_of(holdings->hit);
    return id_list_pack(g_array_append_vals(list, stand_ins->data, stand_ins->len));
}

const GError *holdings_trouble(const Holdings *holdings)
{
    return keeper_trouble(holdings->keeper);
}
