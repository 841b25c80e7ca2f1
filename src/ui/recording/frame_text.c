#include "ui/recording/frame_text.h"

#include "base/text.h"
#include "fields/place_text.h"
#include "symbols/elf/elf_layout.h"

enum { RECENT_BITS = 12 };
/* Most frames are rare, and their text would be most of the memory. */
enum { USES_BEFORE_KEEPING = 32 };

typedef struct {
    FrameText text; /* has no bytes until they are kept */
    u32 uses;
    u16 kind; /* of the frame, once it is located */
} KnownText;

typedef struct {
    Frame frame;
    u32 shown, form;
} TextKey;

struct FrameTexts {
    struct RecentText {
        TextKey key;
        FrameText text;
    } recent[1 << RECENT_BITS]; /* found in one step, where `table` takes several */
    const Catalog *catalog;
    bool full_source_path;
    InternTable *table;
    GString *scratch;
    TextStore *store; /* NULL: its own arena */
    Arena arena;
};

void text_store_init(TextStore *store)
{
    *store = (TextStore){.lock = PTHREAD_MUTEX_INITIALIZER, .texts = intern_table_new(0)};
}

void text_store_clear(TextStore *store)
{
    intern_table_free(store->texts);
}

static Bytes store_text(FrameTexts *texts, const GString *text)
{
    TextStore *store = texts->store;
    if (!store)
        return bytes_of(arena_copy(&texts->arena, text->str, text->len), text->len);
    LOCK_SCOPE(&store->lock);
    return intern_key(store->texts, intern(store->texts, text->str, text->len));
}

FrameTexts *frame_texts_new(const Catalog *catalog, bool full_source_path, TextStore *store)
{
    FrameTexts *texts = g_new0(FrameTexts, 1);
    texts->catalog = catalog;
    texts->full_source_path = full_source_path;
    texts->table = intern_table_new(sizeof(KnownText));
    texts->scratch = g_string_new(NULL);
    texts->store = store;
    return texts;
}

void frame_texts_free(FrameTexts *texts)
{
    intern_table_free(texts->table);
    g_string_free(texts->scratch, true);
    arena_clear(&texts->arena);
    g_free(texts);
}

static const char *binary_name(const Binary *binary, ScriptParts shown)
{
    const ElfFile *image =
        shown & SHOW_KERNEL_PATH && !binary_is_file(binary) ? binary_file(binary) : NULL;
    return image && image->path ? image->path : binary->long_name;
}

static void write_name(const FrameTexts *texts, const Place *place, ScriptParts shown,
                       FrameForm form, GString *out)
{
    const Symbol *symbol = place->scope.symbol;
    const bool is_inlined = symbol && symbol->is_inlined && form == FRAME_AS_STACK_LINES;
    if (shown & SHOW_SYM) {
        text_char(out, ' ');
        text_add(out, symbol ? symbol->name : "[unknown]");
        if (shown & SHOW_SYMOFF && location_function(place->location)) {
            text_add(out, "+0x");
            text_hex(out, place_symbol_offset(place), 0);
        }
    }
    if (shown & SHOW_DSO && !is_inlined) {
        text_add(out, " (");
        text_add(out, binary_name(place->location->binary, shown));
        if (shown & SHOW_DSOFF && place->frame.binary)
            g_string_append_printf(out, "+0x%" PRIx64, frame_shown_offset(place->frame));
        text_char(out, ')');
    }
    if (shown & SHOW_SRCLINE && place->frame.binary) {
        text_add(out, "\n  ");
        /* Scripts that fold stacks know these two forms. */
        if (place->scope.file)
            place_write_line(place, texts->full_source_path, out);
        else
            place_write_offset(place, out);
    }
    text_add(out, is_inlined ? " (inlined)" : "");
}

static void write_stack_lines(const FrameTexts *texts, Frame frame, const Location *location,
                              ScriptParts shown, GString *out)
{
    for (u32 level = 0; level < location->depth; level++) {
        text_char(out, '\t');
        text_hex(out, frame_shown_offset(frame), 16);
        write_name(texts,
                   &(Place){.frame = frame, .location = location, .scope = location->scopes[level]},
                   shown, FRAME_AS_STACK_LINES, out);
        text_char(out, '\n');
    }
}

static FrameText make_text(FrameTexts *texts, TextKey key, struct RecentText *recent)
{
    KnownText *known = intern(texts->table, &key, sizeof key);
    Frame frame = key.frame;
    if (!known->text.location) {
        known->text.location = frame_locate(&frame, texts->catalog);
        known->kind = frame.kind;
    }
    if (known->uses < USES_BEFORE_KEEPING) {
        const Location *location = known->text.location;
        GString *out = g_string_truncate(texts->scratch, 0);
        frame.kind = known->kind;
        const Place place = place_of_sample(frame, location);
        if (key.form == FRAME_AS_STACK_LINES)
            write_stack_lines(texts, frame, location, key.shown, out);
        else
            write_name(texts, &place, key.shown, key.form, out);
        if (++known->uses < USES_BEFORE_KEEPING)
            return (FrameText){.location = location, .text = bytes_of(out->str, out->len)};
        known->text.text = store_text(texts, out);
    }
    *recent = (struct RecentText){.key = key, .text = known->text};
    return known->text;
}

static inline struct RecentText *recent_slot(FrameTexts *texts, Frame frame)
{
    return &texts->recent[frame.offset * GOLDEN_RATIO >> (64 - RECENT_BITS)];
}

static inline bool holds(const struct RecentText *recent, TextKey key)
{
    return frame_equal(recent->key.frame, key.frame) && recent->key.shown == key.shown &&
           recent->key.form == key.form && recent->text.location;
}

ALWAYS_INLINE FrameText text_of(FrameTexts *texts, TextKey key)
{
    struct RecentText *recent = recent_slot(texts, key.frame);
    return G_LIKELY(holds(recent, key)) ? recent->text : make_text(texts, key, recent);
}

FrameText frame_texts_get(FrameTexts *texts, Frame frame, ScriptParts shown, FrameForm form)
{
    return text_of(texts, (TextKey){.frame = frame, .shown = shown, .form = form});
}

void frame_texts_write_stack(FrameTexts *texts, const Stack *stack, ScriptParts shown, GString *out)
{
    TextKey key = {.shown = shown, .form = FRAME_AS_STACK_LINES};
    for (u32 i = 0; i < stack->depth; i++) {
        key.frame = stack->frames[i];
        const struct RecentText *recent = recent_slot(texts, key.frame);
        if (holds(recent, key))
            __builtin_prefetch(recent->text.text.data);
        else
            intern_prefetch_slot(texts->table, intern_hash(&key, sizeof key));
    }
    for (u32 i = 0; i < stack->depth; i++) {
        key.frame = stack->frames[i];
        const Bytes text = text_of(texts, key).text;
        text_bytes(out, text.data, text.size);
    }
}
