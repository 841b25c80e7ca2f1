#include "commands/script/text/instruction_text.h"

#include "base/intern.h"
#include "base/lock.h"
#include "base/text.h"
#include "commands/script/sample_facts.h"
#include "symbols/instructions/disassembly.h"

typedef struct {
    u64 offset;
    u32 binary, shown;
} InstructionKey;

struct Disassemblies {
    pthread_mutex_t lock;
    InternTable *texts; /* const char *, by InstructionKey */
    Arena arena;
    GError *problem;
};

struct InstructionTexts {
    Disassemblies *disassemblies;
    InternTable *texts; /* likewise */
    Arena arena;
};

Disassemblies *disassemblies_new(void)
{
    Disassemblies *disassemblies = g_new(Disassemblies, 1);
    *disassemblies = (Disassemblies){.lock = PTHREAD_MUTEX_INITIALIZER,
                                     .texts = intern_table_new(sizeof(char *))};
    return disassemblies;
}

void disassemblies_free(Disassemblies *disassemblies)
{
    intern_table_free(disassemblies->texts);
    arena_clear(&disassemblies->arena);
    g_clear_error(&disassemblies->problem);
    g_free(disassemblies);
}

const char *disassemblies_problem(const Disassemblies *disassemblies)
{
    return disassemblies->problem ? disassemblies->problem->message : NULL;
}

static const char **disassembly_at(const Disassemblies *disassemblies, const Binary *binary,
                                   u64 offset)
{
    const InstructionKey key = {.offset = offset, .binary = binary->index};
    return intern(disassemblies->texts, &key, sizeof key);
}

/* The function around an offset; or if its bounds are not known, the one instruction. */
static Symbol code_around(const Location *location, u64 offset, u32 size)
{
    const Symbol *function = location_function(location);
    const FileRange range = binary_function_range(location->binary, offset);
    return function && function->size ? *function
           : range.end ? (Symbol){.start = location->address - (offset - range.start),
                                  .size = range.end - range.start}
                       : (Symbol){.start = location->address, .size = size};
}

/* objdump takes about as long for a whole function as for one instruction. */
static void disassemble_around(Disassemblies *disassemblies, const Binary *binary, u64 offset,
                               u32 size)
{
    const Location *location = binary_locate(binary, offset);
    const Symbol function = code_around(location, offset, size);
    Arena *arena = &disassemblies->arena;
    g_auto(Code) code = {0};
    g_autoptr(GArray) instructions =
        !disassemblies->problem && code_read(&code, binary, &function, NULL)
            ? disassemble(&(Disassembler){0}, &code, arena, &disassemblies->problem)
            : NULL;
    if (!instructions)
        return;
    const u64 to_offset = offset - (location->address - function.start) - code.address;
    FOR_EACH(Disassembled, instruction, instructions) {
        u64 within = 0;
        const Symbol *target =
            instruction->reference ? code_symbol_at(binary, instruction->reference, &within) : NULL;
        g_autofree char *named = target ? g_strdup_printf("%s <%s+0x%" PRIx64 ">",
                                                          instruction->text, target->name, within)
                                        : NULL;
        *disassembly_at(disassemblies, binary, instruction->address + to_offset) =
            named ? arena_strdup(arena, named) : instruction->text;
    }
}

static const char *find_disassembly(Disassemblies *disassemblies, const Binary *binary, u64 offset,
                                    u32 size)
{
    LOCK_SCOPE(&disassemblies->lock);
    const char **text = disassembly_at(disassemblies, binary, offset);
    if (!*text)
        disassemble_around(disassemblies, binary, offset, size);
    return *text = *text ?: "[unknown]";
}

InstructionTexts *instruction_texts_new(Disassemblies *disassemblies)
{
    InstructionTexts *texts = g_new(InstructionTexts, 1);
    *texts = (InstructionTexts){.disassemblies = disassemblies,
                                .texts = intern_table_new(sizeof(char *))};
    return texts;
}

void instruction_texts_free(InstructionTexts *texts)
{
    intern_table_free(texts->texts);
    arena_clear(&texts->arena);
    g_free(texts);
}

const char *instruction_disassembly(InstructionTexts *texts, const Binary *binary, u64 offset,
                                    u32 size)
{
    const InstructionKey key = {.offset = offset, .binary = binary->index};
    const char **text = intern(texts->texts, &key, sizeof key);
    return *text = *text ?: find_disassembly(texts->disassemblies, binary, offset, size);
}

static const char *make_text(InstructionTexts *texts, const Binary *binary, u64 offset, u32 size,
                             ScriptParts shown)
{
    const Bytes bytes = instruction_bytes(binary, offset, size);
    if (!bytes.size)
        return shown & SHOW_INSNLEN ? " ilen: 0" : "";
    g_autoptr(GString) text = g_string_new(NULL);
    if (shown & SHOW_INSNLEN)
        g_string_append_printf(text, " ilen: %zu", bytes.size);
    for (size_t i = 0; shown & SHOW_INSN && i < bytes.size; i++)
        g_string_append_printf(text, i ? " %02x" : " insn: %02x", bytes.data[i]);
    if (shown & SHOW_DISASM)
        g_string_append_printf(
            text, "\t\t%s",
            find_disassembly(texts->disassemblies, binary, offset, (u32)bytes.size));
    return arena_strdup(&texts->arena, text->str);
}

void instruction_texts_write(InstructionTexts *texts, const Binary *binary, u64 offset, u32 size,
                             ScriptParts shown, GString *out)
{
    const InstructionKey key = {
        .offset = offset, .binary = binary->index, .shown = shown & INSTRUCTION_FIELDS};
    const char **text = intern(texts->texts, &key, sizeof key);
    text_add(out, *text = *text ?: make_text(texts, binary, offset, size, shown));
}
