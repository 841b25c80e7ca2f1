#include "libperch/frames.h"

#include "fields/place.h"

typedef struct {
    perch_frame own; /* the function that a sample at this frame counts in */
    perch_frame *scopes;
    u32 depth;
} NamedFrame;

struct Frames {
    const Catalog *catalog;
    bool has_lines;
    InternTable *named, *stacks;
    Arena arena;
    Frame stack[STACK_CAPACITY + 1];
};

Frames *frames_new(const Catalog *catalog, bool has_lines)
{
    Frames *frames = g_new0(Frames, 1);
    frames->catalog = catalog;
    frames->has_lines = has_lines;
    frames->named = intern_table_new(sizeof(NamedFrame));
    frames->stacks = intern_table_new(sizeof(perch_stack));
    return frames;
}

void frames_free(Frames *frames)
{
    intern_table_free(frames->named);
    intern_table_free(frames->stacks);
    arena_clear(&frames->arena);
    g_free(frames);
}

static perch_frame public_frame(const Frames *frames, const Place *place, bool is_inlined)
{
    const Scope *scope = &place->scope;
    const bool has_line = frames->has_lines && scope->file;
    return (perch_frame){.function = scope->symbol ? scope->symbol->name : NULL,
                         .binary = place->location->binary->long_name,
                         .offset = frame_shown_offset(place->frame),
                         .file = has_line ? scope->file : NULL,
                         .line = has_line ? scope->line : 0,
                         .is_inlined = is_inlined};
}

static const NamedFrame *named_frame(Frames *frames, Frame frame)
{
    NamedFrame *named = intern(frames->named, &frame, sizeof frame);
    if (G_LIKELY(named->depth))
        return named;
    const Location *location = frame_locate(&frame, frames->catalog);
    Place place = place_of_sample(frame, location);
    *named = (NamedFrame){.own = public_frame(frames, &place, false),
                          .scopes = arena_new(&frames->arena, perch_frame, location->depth),
                          .depth = location->depth};
    for (u32 level = 0; level < location->depth; level++) {
        place.scope = location->scopes[level];
        named->scopes[level] = public_frame(frames, &place, level + 1 < location->depth);
    }
    return named;
}

const perch_frame *frames_of_sample(Frames *frames, Worker *worker)
{
    const NamedFrame *named = named_frame(frames, worker_sample_frame(worker));
    return named->depth == 1 ? named->scopes : &named->own;
}

const perch_stack *frames_of_stack(Frames *frames, Worker *worker)
{
    Stack stack = worker_stack(worker, frames->stack, NULL);
    /* The key of a cut stack ends in CUT_MARK, which callers do not see. */
    stack.depth -= stack.depth && stack.frames[stack.depth - 1].binary == CUT_MARK;
    const bool is_cut = stack.cut != CUT_NONE;
    stack.frames[stack.depth] = (Frame){.binary = CUT_MARK};
    perch_stack *public =
        intern(frames->stacks, stack.frames, (stack.depth + is_cut) * sizeof(Frame));
    if (G_LIKELY(public->frames))
        return public;

    size_t depth = 0;
    for (u32 i = 0; i < stack.depth; i++)
        depth += named_frame(frames, stack.frames[i])->depth;
    const perch_frame **next = arena_new(&frames->arena, const perch_frame *, depth + 1);
    *public = (perch_stack){.frames = next, .depth = depth, .is_cut = is_cut};
    for (u32 i = 0; i < stack.depth; i++) {
        const NamedFrame *named = named_frame(frames, stack.frames[i]);
        for (u32 level = 0; level < named->depth; level++)
            *next++ = &named->scopes[level];
    }
    return public;
}
