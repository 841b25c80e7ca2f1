#include "system/config_file.h"

#include "base/file/file.h"
#include "base/file/output_file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>

#define BLANKS " \t\r"
#define KEY_CHARACTERS NAME_CHARACTERS "-"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct {
    const char *at;
    unsigned line;
    char *section; /* NULL before the first heading, and after a malformed one */
} Parser;

static void skip_blanks(Parser *parser)
{
    parser->at += strspn(parser->at, BLANKS);
}

static bool is_at_end_of_line(const Parser *parser)
{
    return strchr("\n#;", *parser->at);
}

static char *take_name(Parser *parser, const char *characters)
{
    const size_t size = strspn(parser->at, characters);
    parser->at += size;
    return g_ascii_strdown(parser->at - size, (gssize)size);
}

/* [section], or [section "part"] */
static bool take_heading(Parser *parser)
{
    g_clear_pointer(&parser->section, g_free);
    parser->at++;
    skip_blanks(parser);
    g_autofree char *name = take_name(parser, KEY_CHARACTERS ".");
    skip_blanks(parser);
    const char *quote = *parser->at == '"' ? parser->at + 1 + strcspn(parser->at + 1, "\"\n") : "";
    g_autofree char *part =
        *quote == '"' ? g_strndup(parser->at + 1, (size_t)(quote - parser->at - 1)) : NULL;
    parser->at = part ? quote + 1 : parser->at;
    if (!*name || *parser->at != ']')
        return false;
    parser->at++;
    parser->section = g_strconcat(name, ".", part, ".", NULL);
    return true;
}

static bool take_escape(Parser *parser, GString *value)
{
    static const char letters[] = "ntb\\\"", meanings[] = "\n\t\b\\\"";
    parser->at += g_str_has_prefix(parser->at, "\r\n");
    const char *letter = *parser->at ? strchr(letters, *parser->at) : NULL;
    if (!letter && (*parser->at != '\n' || !parser->at[1]))
        return false;
    if (letter)
        text_char(value, meanings[letter - letters]);
    parser->line += *parser->at++ == '\n';
    return true;
}

/* Leaves the parser at the value's end, before any blanks and comment. Returns NULL if the value is
 * malformed. */
static char *take_value(Parser *parser)
{
    g_autoptr(GString) value = g_string_new(NULL);
    const char *end = parser->at;
    size_t size = 0;
    bool is_quoted = false;
    skip_blanks(parser);
    while (is_quoted ? !strchr("\n", *parser->at) : !is_at_end_of_line(parser)) {
        const char c = *parser->at++;
        if (c == '"')
            is_quoted = !is_quoted;
        else if (c != '\\')
            text_char(value, c);
        else if (!take_escape(parser, value))
            return NULL;
        if (is_quoted || !strchr(BLANKS, c)) {
            end = parser->at;
            size = value->len;
        }
    }
    parser->at = end;
    return is_quoted ? NULL : g_strndup(value->str, size);
}

/* A name alone means true. */
static bool take_entry(Parser *parser, ConfigEntry *entry)
{
    if (*parser->at == '[')
        return take_heading(parser) && (entry->key = g_strdup(parser->section));
    g_autofree char *name = take_name(parser, KEY_CHARACTERS);
    Parser ahead = *parser;
    skip_blanks(&ahead);
    if (!parser->section || !*name || (*ahead.at != '=' && !is_at_end_of_line(&ahead)))
        return false;
    if (*ahead.at == '=')
        parser->at = ahead.at + 1;
    entry->value = *ahead.at == '=' ? take_value(parser) : g_strdup("true");
    return entry->value && (entry->key = g_strconcat(parser->section, name, NULL));
}

static void parse(ConfigFile *file)
{
    const char *text = file->text->str;
    Parser parser = {.at = text +
                           (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0),
                     .line = 1};
    g_array_set_size(file->entries, 0);
    for (skip_blanks(&parser); *parser.at; skip_blanks(&parser)) {
        ConfigEntry entry = {.line = parser.line, .start = (size_t)(parser.at - text)};
        const bool is_empty = is_at_end_of_line(&parser);
        if (!is_empty && take_entry(&parser, &entry)) {
            entry.value_end = (size_t)(parser.at - text);
            skip_blanks(&parser);
            /* Another entry may follow a heading on its line. */
            entry.line_end = is_at_end_of_line(&parser)
                                 ? (size_t)(strchrnul(parser.at, '\n') - text)
                                 : entry.value_end;
            entry.line_end -= entry.line_end > entry.value_end && text[entry.line_end - 1] == '\r';
            g_array_append_val(file->entries, entry);
            continue;
        }
        file->bad_line = file->bad_line ?: is_empty ? 0 : entry.line;
        parser.at = strchrnul(parser.at, '\n');
        parser.at += *parser.at != '\0';
        parser.line++;
    }
    g_free(parser.section);
}

static void entry_clear(void *entry)
{
    g_free(((ConfigEntry *)entry)->key);
    g_free(((ConfigEntry *)entry)->value);
}

static GBytes *read_text(const char *path, GError **error)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists ? S_ISCHR(status.st_mode) /* as /dev/null is */
               : errno == ENOENT || errno == ENOTDIR || errno == EACCES)
        return g_bytes_new_static("", 0);
    if (exists && !file_owner_is_trusted(&status))
        return fail_null(error, ERROR_PERMISSION, "%s is not owned by the current user or root",
                         path);
    if (exists && (!S_ISREG(status.st_mode) || status.st_size > LARGEST_CONFIG))
        return fail_null(error, ERROR_DAMAGED, "%s is not a file of at most 1 MiB", path);
    g_autoptr(GBytes) content = file_read_at(AT_FDCWD, path);
    if (!content)
        return fail_null(error, error_kind(errno), "cannot read %s: %s", path, g_strerror(errno));
    const Bytes bytes = bytes_view(content);
    return bytes.size && memchr(bytes.data, 0, bytes.size)
               ? fail_null(error, ERROR_DAMAGED, "%s is not plain text (save it as UTF-8)", path)
               : g_steal_pointer(&content);
}

ConfigFile *config_file_read(const char *path, GError **error)
{
    g_autoptr(GBytes) content = read_text(path, error);
    if (!content)
        return NULL;
    const Bytes bytes = bytes_view(content);
    ConfigFile *file = g_new(ConfigFile, 1);
    *file = (ConfigFile){.path = g_strdup(path),
                         .text = g_string_new_len((const char *)bytes.data, (gssize)bytes.size),
                         .entries = ARRAY_OF(ConfigEntry)};
    g_array_set_clear_func(file->entries, entry_clear);
    parse(file);
    return file;
}

void config_file_free(ConfigFile *file)
{
    g_free(file->path);
    g_string_free(file->text, true);
    g_array_unref(file->entries);
    g_free(file);
}

const ConfigEntry *config_file_find(const ConfigFile *file, const char *key)
{
    const ConfigEntry *found = NULL;
    FOR_EACH(ConfigEntry, entry, file->entries)
        found = g_ascii_strcasecmp(entry->key, key) == 0 ? entry : found;
    return found;
}

static void write_setting(GString *out, const char *name, const char *value)
{
    const char *quote =
        !*value || strpbrk(value, "#;\r") || *value == ' ' || g_str_has_suffix(value, " ") ? "\""
                                                                                           : "";
    g_string_append_printf(out, "%s = %s", name, quote);
    for (; *value; value++) {
        if (strchr("\\\"\n\t", *value))
            text_char(out, '\\');
        text_char(out, (char)(*value == '\n' ? 'n' : *value == '\t' ? 't' : *value));
    }
    text_add(out, quote);
}

/* The last entry under the section's last heading. */
static const ConfigEntry *end_of_section(const ConfigFile *file, const char *section)
{
    const ConfigEntry *last = config_file_find(file, section);
    while (last && last + 1 < &g_array_index(file->entries, ConfigEntry, file->entries->len) &&
           last[1].value)
        last++;
    return last;
}

/* Every setting but those of one key, as text to compare. */
static char *other_settings(const ConfigFile *file, const char *key)
{
    GString *all = g_string_new(NULL);
    FOR_EACH(ConfigEntry, entry, file->entries)
        if (entry->value && g_ascii_strcasecmp(entry->key, key) != 0)
            g_string_append_printf(all, "%s %zu %s", entry->key, strlen(entry->value),
                                   entry->value);
    return g_string_free(all, false);
}

bool config_file_set(ConfigFile *file, const char *key, const char *value, GError **error)
{
    const char *dot = strrchr(key, '.');
    if (!dot || dot == key || !g_ascii_isalpha(dot[1]) || key[strspn(key, KEY_CHARACTERS ".")])
        return fail(error, ERROR_INVALID, "'%s' is not a key such as report.children", key);
    g_autofree char *section = g_strndup(key, (size_t)(dot + 1 - key));
    const ConfigEntry *old = config_file_find(file, key),
                      *neighbour = end_of_section(file, section);
    const char *newline = strstr(file->text->str, "\r\n") ? "\r\n" : "\n";
    g_autoptr(GString) added = g_string_new(NULL);
    if (!old && !neighbour)
        g_string_printf(added, "%s[%.*s]",
                        !file->text->len || g_str_has_suffix(file->text->str, "\n") ? "" : newline,
                        (int)(dot - key), key);
    if (!old)
        g_string_append_printf(added, "%s\t", newline);
    write_setting(added, dot + 1, value);
    const bool has_line_end = neighbour && strchr("\r\n", file->text->str[neighbour->line_end]);
    text_add(added, old || has_line_end ? "" : newline);
    g_autofree char *others = other_settings(file, key);
    if (old)
        g_string_erase(file->text, (gssize)old->start, (gssize)(old->value_end - old->start));
    g_string_insert(file->text,
                    old         ? (gssize)old->start
                    : neighbour ? (gssize)neighbour->line_end
                                : -1,
                    added->str);
    parse(file);

    /* A malformed line, such as one that ends in a backslash, can swallow what is added after it.
     */
    const ConfigEntry *set = config_file_find(file, key);
    g_autofree char *others_now = other_settings(file, key);
    return (set && str_equal(set->value, value) && str_equal(others, others_now)) ||
           fail(error, ERROR_DAMAGED,
                "cannot set %s without changing other settings (mend line %u of %s first)", key,
                file->bad_line, file->path);
}

bool config_file_write(const ConfigFile *file, GError **error)
{
    /* Any file may be replaced, as the new text includes all of the old. */
    static const OutputKind settings = {.name = "a file of settings", .is_public = true};
    struct stat status;
    if (stat(file->path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(error, ERROR_INVALID, "%s is not a file", file->path);
    return output_file_write(file->path, &settings, 0, bytes_of_string(file->text->str), error);
}
