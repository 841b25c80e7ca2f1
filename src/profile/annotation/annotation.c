#include "profile/annotation/annotation.h"

#include "fields/keys/type_keys.h"

/* A jump within the function repeats the function's name, unless the name is longer than this. */
enum { LONGEST_REPEATED_NAME = 32 };

#define HOW_TO_SHOW "(if its lines are the same, give --prefix /)"

typedef struct {
    Annotation *annotation;
    const Binary *binary;
    const SourceSearch *search;
    GHashTable *files;         /* by path */
    InternTable *line_indexes; /* u32, by a file's number and a line */
    const Session *session;
} Annotator;

u32 annotation_instruction_at(const Annotation *annotation, u64 address)
{
    const u64 offset = address - annotation->start;
    u32 low = 0, high = annotation->instructions->len;
    while (high - low > 1) {
        const u32 middle = low + (high - low) / 2;
        const u64 start = annotation_instruction(annotation, middle)->address;
        *(start - annotation->code.address <= offset ? &low : &high) = middle;
    }
    return low;
}

static bool has_digest(GBytes *text, Bytes digest)
{
    g_autofree char *found = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, text);
    g_autoptr(GString) wanted = g_string_new(NULL);
    for (size_t i = 0; i < digest.size; i++)
        g_string_append_printf(wanted, "%02x", digest.data[i]);
    return str_equal(found, wanted->str);
}

/* Why the file's lines may have moved since the build, or NULL. A checkout makes every file new, so
 * times are compared only where the compiler left no checksum. */
static const char *why_source_changed(const Session *session, const Binary *binary, u64 address,
                                      const SourceFile *file)
{
    const Bytes digest = code_source_digest(binary, address, file->path);
    if (digest.size)
        return has_digest(file->text, digest) ? NULL : "is not what was compiled " HOW_TO_SHOW;
    const u64 recorded_at = header_ended_at(session->header);
    if (recorded_at && file->modified > recorded_at)
        return "is newer than the recording " HOW_TO_SHOW;
    const u64 built_by = code_built_by(binary);
    return built_by && file->modified > built_by ? "is newer than the binary " HOW_TO_SHOW : NULL;
}

/* A file under the user's --prefix or --symfs is not checked. */
SourceFile *source_file_of(const Session *session, const Binary *binary, u64 address,
                           const char *path, const SourceSearch *search)
{
    if (!search)
        return source_file_open(path, NULL);
    SourceSearch whole = *search;
    whole.symfs = session->options.naming.symfs;
    SourceFile *file = source_file_open(path, &whole);
    if (file->text && !whole.prefix && !whole.symfs &&
        (file->refusal = why_source_changed(session, binary, address, file))) {
        g_clear_pointer(&file->text, g_bytes_unref);
        g_array_set_size(file->starts, 0);
    }
    return file;
}

static const SourceFile *file_at(const Annotator *annotator, const char *path, u64 address)
{
    SourceFile *file = path ? g_hash_table_lookup(annotator->files, path) : NULL;
    if (file || !path)
        return file;
    file = source_file_of(annotator->session, annotator->binary, address, path, annotator->search);
    file->number = annotator->annotation->files->len;
    g_ptr_array_add(annotator->annotation->files, file);
    g_hash_table_insert(annotator->files, (char *)file->path, file);
    return file;
}

static u32 line_index_of(const Annotator *annotator, const Origin *origin)
{
    const u32 key[] = {origin->file->number, origin->line};
    u32 *index = intern(annotator->line_indexes, key, sizeof key);
    if (intern_values(annotator->line_indexes)->len > annotator->annotation->line_count)
        *index = annotator->annotation->line_count++;
    return *index;
}

static void find_origins(const Annotator *annotator, Instruction *instruction)
{
    Annotation *annotation = annotator->annotation;
    Scope scopes[DEEPEST_INLINING];
    const u64 offset = instruction->address - annotation->code.address;
    const u32 depth = code_scopes_at(annotator->binary, annotation->start + offset, scopes);
    Origin *origins = arena_new(&annotation->arena, Origin, depth);
    for (u32 level = 0; level < depth; level++) {
        const Scope *scope = &scopes[level];
        const char *name =
            level + 1 < depth && scope->symbol ? scope->symbol->name : annotation->name;
        origins[level] = (Origin){.function = g_string_chunk_insert_const(annotation->names, name),
                                  .file = file_at(annotator, scope->line ? scope->file : NULL,
                                                  annotation->start + offset),
                                  .line = scope->line};
        if (origins[level].file)
            origins[level].line_index = line_index_of(annotator, &origins[level]);
    }
    instruction->depth = depth;
    instruction->from = origins;
}

static void resolve_reference(const Annotator *annotator, Instruction *instruction, u64 address)
{
    Annotation *annotation = annotator->annotation;
    u64 offset = address - annotation->code.address;
    const char *name = strlen(annotation->name) > LONGEST_REPEATED_NAME ? "" : annotation->name;
    if (offset < g_bytes_get_size(annotation->code.bytes)) {
        if (instruction->flow == FLOW_JUMP)
            instruction->target = annotation_instruction_at(annotation, annotation->start + offset);
    } else {
        const Symbol *symbol = code_symbol_at(annotator->binary, address, &offset);
        if (!symbol)
            return;
        name = symbol->name;
        instruction->callee = instruction->flow && !strchr(instruction->text, '#') ? address : 0;
    }
    g_autofree char *text =
        offset || !*name ? g_strdup_printf("%s <%s+0x%" PRIx64 ">", instruction->text, name, offset)
                         : g_strdup_printf("%s <%s>", instruction->text, name);
    instruction->text = arena_strdup(&annotation->arena, text);
}

static void describe_instructions(const Annotator *annotator, const GArray *disassembled)
{
    Annotation *annotation = annotator->annotation;
    const Bytes code = bytes_view(annotation->code.bytes);
    FOR_EACH(Disassembled, decoded, disassembled) {
        const u64 offset = decoded->address - annotation->code.address;
        const u64 size =
            decoded + 1 == decoded_end ? code.size - offset : decoded[1].address - decoded->address;
        Instruction instruction = {.address = decoded->address,
                                   .text = decoded->text,
                                   .bytes = bytes_slice(code, offset, size),
                                   .flow = decoded->flow,
                                   .target = NO_INSTRUCTION};
        find_origins(annotator, &instruction);
        g_array_append_val(annotation->instructions, instruction);
    }
    Instruction *instruction = (Instruction *)annotation->instructions->data;
    FOR_EACH(Disassembled, decoded, disassembled) {
        if (decoded->reference)
            resolve_reference(annotator, instruction, decoded->reference);
        instruction++;
    }
}

void annotation_add_types(Annotation *annotation, const Binary *binary)
{
    annotation->has_types = true;
    g_autoptr(GString) text = g_string_new(NULL);
    const TypeOutcome first = data_access_at(binary, annotation->start).outcome;
    if (first == UNKNOWN_WITHOUT_CODE || first == UNKNOWN_WITHOUT_DEBUG_INFO)
        return g_ptr_array_add(
            annotation->notes,
            g_strconcat("it has no data types, as ", type_outcome_words(first)->explanation, NULL));
    FOR_EACH(Instruction, instruction, annotation->instructions) {
        const DataAccess access = data_access_at(binary, annotation->start + instruction->address -
                                                             annotation->code.address);
        if (access.mnemonic) {
            data_access_write_offset(&access, NULL, g_string_truncate(text, 0));
            instruction->data_type = g_string_chunk_insert_const(annotation->names, text->str);
        }
    }
}

static void add_notes(Annotation *annotation)
{
    const SourceFile *refused = NULL;
    const char *missing = NULL;
    unsigned missing_count = 0;
    FOR_EACH_POINTER(SourceFile, file, annotation->files) {
        if (file->refusal)
            refused = refused ?: file;
        else if (!file->text && !missing_count++)
            missing = file->path;
    }
    g_autofree char *others =
        missing_count > 1 ? g_strdup_printf(" and %u more", missing_count - 1) : NULL;
    if (missing)
        g_ptr_array_add(annotation->notes,
                        g_strdup_printf("cannot find %s%s (give --prefix and --prefix-strip)",
                                        missing, others ?: ""));
    if (refused)
        g_ptr_array_add(annotation->notes,
                        g_strdup_printf("%s %s", refused->path, refused->refusal));
    if (!annotation->files->len)
        g_ptr_array_add(annotation->notes,
                        g_strdup("it has no source lines (build it with -g, or install its debug "
                                 "symbols)"));
}

Annotation *annotation_new(const Session *session, const Binary *binary, const Symbol *function,
                           const AnnotationOptions *options, GError **error)
{
    g_autoptr(Annotation) annotation = g_new(Annotation, 1);
    GStringChunk *names = g_string_chunk_new(4096);
    *annotation = (Annotation){.name = g_string_chunk_insert_const(names, function->name),
                               .binary_name = g_string_chunk_insert(names, binary->short_name),
                               .binary_path = g_string_chunk_insert(names, binary->long_name),
                               .start = function->start,
                               .instructions = ARRAY_OF(Instruction),
                               .files = POINTERS_FREED_BY(source_file_free),
                               .notes = POINTERS_FREED_BY(g_free),
                               .names = names};
    g_autoptr(GArray) disassembled =
        code_read(&annotation->code, binary, function, error)
            ? disassemble(&options->disassembler, &annotation->code, &annotation->arena, error)
            : NULL;
    if (!disassembled)
        return NULL;
    const bool reads_source = choice_or(options->source, true);
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(InternTable) line_indexes = intern_table_new(sizeof(u32));
    describe_instructions(&(Annotator){.annotation = annotation,
                                       .binary = binary,
                                       .search = reads_source ? &options->search : NULL,
                                       .files = files,
                                       .line_indexes = line_indexes,
                                       .session = session},
                          disassembled);
    if (reads_source)
        add_notes(annotation);
    if (options->shows_types)
        annotation_add_types(annotation, binary);
    return g_steal_pointer(&annotation);
}

void annotation_free(Annotation *annotation)
{
    g_array_unref(annotation->instructions);
    g_ptr_array_unref(annotation->files);
    g_ptr_array_unref(annotation->notes);
    code_clear(&annotation->code);
    arena_clear(&annotation->arena);
    g_string_chunk_free(annotation->names);
    g_free(annotation);
}

bool annotation_is_of(const Annotation *annotation, const Binary *binary, const Symbol *function)
{
    return function && function->start == annotation->start &&
           function->size == g_bytes_get_size(annotation->code.bytes) &&
           str_equal(function->name, annotation->name) &&
           str_equal(binary->long_name, annotation->binary_path);
}

const HotFunction *annotation_find(const Annotation *annotation, const GPtrArray *functions)
{
    FOR_EACH_POINTER(HotFunction, function, functions)
        if (annotation_is_of(annotation, function->binary, function->symbol))
            return function;
    return NULL;
}
