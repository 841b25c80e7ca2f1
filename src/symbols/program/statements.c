#include "symbols/program/statements.h"

bool source_path_matches(const char *path, const char *typed)
{
    while (g_str_has_prefix(typed, "./") || g_str_has_prefix(typed, "../"))
        typed = strchr(typed, '/') + 1;
    if (!path || !g_str_has_suffix(path, typed))
        return false;
    const size_t start = strlen(path) - strlen(typed);
    return !start || path[start - 1] == '/';
}

typedef struct {
    Statement statement;
    bool is_start, is_end, ends_prologue;
} LineRow;

static LineRow read_row(Dwarf_Lines *lines, size_t index)
{
    Dwarf_Line *line = dwarf_onesrcline(lines, index);
    LineRow row = {0};
    int number = 0, column = 0;
    dwarf_lineaddr(line, &row.statement.site.address);
    dwarf_lineno(line, &number);
    dwarf_linecol(line, &column);
    dwarf_linebeginstatement(line, &row.is_start);
    dwarf_lineendsequence(line, &row.is_end);
    dwarf_lineprologueend(line, &row.ends_prologue);
    row.statement.file = dwarf_linesrc(line, NULL, NULL);
    row.statement.line = (u32)number;
    row.statement.column = (u32)column;
    return row;
}

/* Statements of several nested inlined functions can start at one address. A line belongs to the
 * last function that is declared above it. */
static void consider_owner(const Program *program, Statement *statement, Dwarf_Die *scope,
                           u32 *nearest)
{
    const Scope declared = program_declaration(program, statement->site.unit, scope);
    if (declared.line > *nearest && declared.line <= statement->line &&
        g_strcmp0(declared.file, statement->file) == 0) {
        *nearest = declared.line;
        statement->site.scope = scope;
    }
}

static bool find_owner(const Program *program, Statement *statement, GHashTable *entered)
{
    CodeSite *site = &statement->site;
    const InlineIndex *index = &site->unit->inlines;
    Dwarf_Die *outermost = debug_info_subprogram_at(program->debug, site->unit, site->address);
    u32 nearest = 0;
    if (!outermost)
        return false;
    for (const GSList *link = g_hash_table_lookup(entered, GSIZE_TO_POINTER(site->address)); link;
         link = link->next)
        consider_owner(program, statement, link->data, &nearest);
    for (InlinedCall *call = inline_index_find(index, site->address); call;
         call = inline_index_caller(index, call))
        consider_owner(program, statement, &call->entry, &nearest);
    consider_owner(program, statement, outermost, &nearest);
    site->is_entry = site->scope && site->address == scope_entry(site->unit, site->scope);
    return site->scope;
}

/* Maps an address to the inlined copies that are entered there, even those with no code there. */
static GHashTable *index_entries(const Program *program, DebugUnit *unit)
{
    GHashTable *entered = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
    FOR_EACH(InlinedCall, call, debug_info_inlines(program->debug, unit)->calls) {
        void *key = GSIZE_TO_POINTER(scope_entry(unit, &call->entry));
        GSList *others = g_hash_table_lookup(entered, key);
        g_hash_table_steal(entered, key);
        g_hash_table_insert(entered, key, g_slist_prepend(others, &call->entry));
    }
    return entered;
}

static int compare_places(const Statement *a, const Statement *b)
{
    return COMPARE(a->site.scope, b->site.scope) ?: COMPARE(a->line, b->line);
}

static int compare_addresses(const void *a, const void *b)
{
    const Statement *x = a, *y = b;
    return compare_places(x, y) ?: COMPARE(x->site.address, y->site.address);
}

static int compare_columns(const void *a, const void *b)
{
    const Statement *x = a, *y = b;
    return compare_places(x, y) ?: COMPARE(x->column, y->column) ?: compare_addresses(x, y);
}

void statements_add(GArray *statements, const Program *program, DebugUnit *unit, const char *file)
{
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(&unit->root, &lines, &count) != 0)
        return;
    g_autoptr(GArray) found = ARRAY_OF(Statement);
    g_autoptr(GHashTable) entered = NULL;
    bool has_other_rows = false;
    for (size_t i = 0; i < count; i++) {
        LineRow row = read_row(lines, i);
        has_other_rows |= !row.is_start;
        row.statement.site.unit = unit;
        row.statement.file = debug_info_path(program->debug, unit, row.statement.file);
        if (!row.is_start || row.is_end || !source_path_matches(row.statement.file, file))
            continue;
        entered = entered ?: index_entries(program, unit);
        if (find_owner(program, &row.statement, entered))
            g_array_append_val(found, row.statement);
    }
    /* Optimising gcc marks each copy of a statement once. With other compilers, a further mark only
     * says that the code has returned to the line. */
    const bool marks_copies =
        has_other_rows &&
        g_str_has_prefix(die_string(debug_unit_body(unit), DW_AT_producer) ?: "", "GNU");
    g_array_sort(found, marks_copies ? compare_columns : compare_addresses);
    const Statement *kept = NULL;
    FOR_EACH(Statement, statement, found) {
        if (!kept || compare_places(kept, statement) ||
            (marks_copies && statement->column == kept->column &&
             statement->site.address != kept->site.address))
            g_array_append_vals(statements, kept = statement, 1);
    }
}

/* A probe at the head of a loop would fire on every iteration, so move it one instruction back. */
static void step_out_of_loop(const Program *program, CodeSite *site)
{
    StoreInstruction last;
    if (!instruction_store_before_join(program->instructions, program->binary, site->address,
                                       &last))
        return;
    site->address = last.address;
    site->store = (typeof(site->store)){
        .is_pending = true, .base = last.base, .source = last.source, .offset = last.offset};
}

CodeSite site_after_prologue(const Program *program, CodeSite entry)
{
    Dwarf_Lines *lines;
    size_t count;
    CodeSite after = entry;
    if (dwarf_getsrclines(&entry.unit->root, &lines, &count) != 0)
        return entry;
    /* clang marks the prologue's end. With gcc, it is at the line table's second row. */
    for (size_t i = 0; i < count; i++) {
        const LineRow row = read_row(lines, i);
        const u64 address = row.statement.site.address;
        if (address < entry.address || row.is_end ||
            !debug_unit_scope_covers(entry.unit, entry.scope, address))
            continue;
        if (row.ends_prologue || after.address == entry.address)
            after.address = address;
        if (row.ends_prologue)
            break;
    }
    after.is_entry = after.address == entry.address;
    step_out_of_loop(program, &after);
    return after;
}
