#include "events/parse/syntax.h"

#include "base/error.h"

#define NAME_MARKS "_-.*?[]!+%"

typedef struct {
    const char *text;
    size_t at;
    Arena *arena;
    GError **error;
} Scanner;

static bool syntax_error(const Scanner *scanner, const char *message)
{
    error_set(scanner->error, ERROR_INVALID, "%s", message);
    error_point_at(scanner->error, scanner->text, scanner->at);
    return false;
}

static char peek(Scanner *scanner)
{
    while (g_ascii_isspace(scanner->text[scanner->at]))
        scanner->at++;
    return scanner->text[scanner->at];
}

static bool accept(Scanner *scanner, char mark)
{
    bool is_next = peek(scanner) == mark;
    scanner->at += is_next;
    return is_next;
}

static Token token_since(const Scanner *scanner, size_t start)
{
    char *text = arena_string(scanner->arena, scanner->text + start, scanner->at - start);
    return (Token){.text = g_strchomp(text), .at = start};
}

/* A run of letters, digits and `marks`. It may be empty. */
static Token take_token(Scanner *scanner, const char *marks)
{
    peek(scanner);
    size_t start = scanner->at;
    for (char c; (c = scanner->text[scanner->at]) && (g_ascii_isalnum(c) || strchr(marks, c));)
        scanner->at++;
    return token_since(scanner, start);
}

static bool take_value(Scanner *scanner, Token *value)
{
    if (!accept(scanner, '\'')) {
        *value = take_token(scanner, NAME_MARKS ":");
        return *value->text || syntax_error(scanner, "a value is missing after '='");
    }
    size_t start = scanner->at;
    scanner->at += strcspn(scanner->text + start, "'");
    *value = token_since(scanner, start);
    return accept(scanner, '\'') || syntax_error(scanner, "the closing quote is missing");
}

static bool take_terms(Scanner *scanner, Term **link)
{
    if (strchr("/", peek(scanner)))
        return true;
    do {
        Term *term = *link = arena_new(scanner->arena, Term, 1);
        term->name = take_token(scanner, NAME_MARKS "@");
        if (!*term->name.text)
            return syntax_error(scanner, "a term's name is missing");
        if (accept(scanner, '=') && !take_value(scanner, &term->value))
            return false;
        link = &term->next;
    } while (accept(scanner, ','));
    return true;
}

/* A breakpoint's "/LENGTH" is a part of its name, and libpfm's names may hold "c=1". */
static Token take_event_name(Scanner *scanner)
{
    Token name = take_token(scanner, NAME_MARKS ":=");
    const char *rest = scanner->text + scanner->at;
    if (!g_str_has_prefix(name.text, "mem:") || rest[0] != '/' || !g_ascii_isdigit(rest[1]))
        return name;
    scanner->at++;
    take_token(scanner, ":");
    return token_since(scanner, name.at);
}

static bool take_event(Scanner *scanner, EventSyntax *event)
{
    event->name = take_event_name(scanner);
    if (!*event->name.text)
        return syntax_error(scanner, peek(scanner) == '{' ? "a group cannot hold a group"
                                                          : "an event's name is missing");
    if (accept(scanner, '/')) {
        size_t start = scanner->at;
        if (!take_terms(scanner, &event->terms))
            return false;
        event->inside = token_since(scanner, start);
        if (!accept(scanner, '/'))
            return syntax_error(scanner, "the closing '/' is missing");
        accept(scanner, ':');
        event->modifiers = take_token(scanner, "");
    }
    event->whole = token_since(scanner, event->name.at);
    return true;
}

static bool take_item(Scanner *scanner, ItemSyntax *item)
{
    size_t start = scanner->at;
    Token name = take_token(scanner, "_-.");
    if (!accept(scanner, '{')) {
        scanner->at = start;
        return take_event(scanner, item->events = arena_new(scanner->arena, EventSyntax, 1));
    }
    item->name = name;
    EventSyntax **link = &item->events;
    do {
        if (!take_event(scanner, *link = arena_new(scanner->arena, EventSyntax, 1)))
            return false;
        link = &(*link)->next;
    } while (accept(scanner, ','));
    if (!accept(scanner, '}'))
        return syntax_error(scanner, "the closing '}' is missing (quote a group, for the shell)");
    if (accept(scanner, ':'))
        item->modifiers = take_token(scanner, "");
    return true;
}

static bool is_at_end(Scanner *scanner)
{
    return !peek(scanner) || syntax_error(scanner, "this is not expected here");
}

ItemSyntax *syntax_parse_list(const char *text, Arena *arena, GError **error)
{
    Scanner scanner = {.text = text, .arena = arena, .error = error};
    ItemSyntax *first = NULL, **link = &first;
    do {
        if (!take_item(&scanner, *link = arena_new(arena, ItemSyntax, 1)))
            return NULL;
        link = &(*link)->next;
    } while (accept(&scanner, ','));
    return is_at_end(&scanner) ? first : NULL;
}

bool syntax_parse_terms(const char *text, Arena *arena, Term **terms, GError **error)
{
    Scanner scanner = {.text = text, .arena = arena, .error = error};
    *terms = NULL;
    return take_terms(&scanner, terms) && is_at_end(&scanner);
}
