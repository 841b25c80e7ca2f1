#include "ui/tui/screen/screen.h"

#include "base/error.h"

#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <term.h>
#include <unistd.h>
#include <wchar.h>

#define KEYBOARD "/dev/tty" /* standard input may be the recording */

enum { ESCAPE_DELAY_MS = 25, UNCHANGED = -1 };

struct Screen {
    SCREEN *curses;
    FILE *keyboard;
    int attributes[STYLE_COUNT];
};

typedef struct {
    attr_t with_colour, without;
    short foreground, background;
    short background_256; /* for a terminal with 256 colours */
} StyleAttributes;

#define FRAME(background, background_256) \
    A_NORMAL, A_UNDERLINE, COLOR_BLACK, background, background_256

static const StyleAttributes styles[STYLE_COUNT] = {
    [STYLE_PLAIN] = {A_NORMAL, A_NORMAL, UNCHANGED, UNCHANGED},
    [STYLE_STRONG] = {A_BOLD, A_BOLD, UNCHANGED, UNCHANGED},
    [STYLE_FAINT] = {A_DIM, A_DIM, UNCHANGED, UNCHANGED},
    [STYLE_HOT] = {A_BOLD, A_BOLD, COLOR_RED, UNCHANGED},
    [STYLE_WARM] = {A_NORMAL, A_NORMAL, COLOR_GREEN, UNCHANGED},
    [STYLE_SOURCE] = {A_NORMAL, A_NORMAL, COLOR_CYAN, UNCHANGED},
    [STYLE_MATCH] = {A_NORMAL, A_BOLD, COLOR_BLACK, COLOR_MAGENTA, 213},
    [STYLE_BAR] = {A_BOLD, A_REVERSE, COLOR_WHITE, COLOR_BLUE, 24},
    [STYLE_CURSOR] = {A_REVERSE, A_REVERSE, UNCHANGED, UNCHANGED},
    [STYLE_USER] = {FRAME(COLOR_YELLOW, 215)},
    {FRAME(COLOR_YELLOW, 222)},
    [STYLE_KERNEL] = {FRAME(COLOR_CYAN, 111)},
    {FRAME(COLOR_CYAN, 153)},
    [STYLE_JIT] = {FRAME(COLOR_GREEN, 114)},
    {FRAME(COLOR_GREEN, 151)},
    [STYLE_OTHER] = {FRAME(COLOR_WHITE, 249)},
    {FRAME(COLOR_WHITE, 252)},
};

bool screen_is_usable(GError **error)
{
    if (!isatty(STDOUT_FILENO))
        return fail(error, ERROR_UNSUPPORTED, "standard output is not a terminal");
    FILE *keyboard = fopen(KEYBOARD, "re");
    if (!keyboard)
        return fail(error, error_kind(errno), "cannot read keys from " KEYBOARD ": %s",
                    g_strerror(errno));
    fclose(keyboard);
    const bool is_known = setupterm(NULL, STDOUT_FILENO, &(int){0}) == OK;
    const bool has_cursor = is_known && cursor_address;
    if (is_known)
        del_curterm(cur_term);
    return has_cursor || fail(error, ERROR_UNSUPPORTED, "TERM is '%s', which cannot be drawn on",
                              g_getenv("TERM") ?: "");
}

static void choose_attributes(Screen *screen)
{
    const bool uses_colour =
        has_colors() && !g_getenv("NO_COLOR") && start_color() == OK && use_default_colors() == OK;
    for (Style style = 0; style < STYLE_COUNT; style++) {
        const StyleAttributes *wanted = &styles[style];
        const short pair = (short)(style + 1);
        const bool has_256 = COLORS >= 256 && wanted->background_256;
        const bool has_pair =
            uses_colour &&
            init_pair(pair, wanted->foreground,
                      (short)(has_256 ? wanted->background_256 : wanted->background)) == OK;
        screen->attributes[style] =
            (int)(has_pair ? wanted->with_colour | COLOR_PAIR(pair) : wanted->without);
    }
}

Screen *screen_open(GError **error)
{
    if (!screen_is_usable(error))
        return NULL;
    setlocale(LC_CTYPE, "");
    /* ncurses restores the terminal on Ctrl-C, but only if SIGINT has no other handler. */
    if (signal(SIGINT, SIG_DFL) == SIG_IGN)
        signal(SIGINT, SIG_IGN);
    g_autoptr(Screen) screen = g_new0(Screen, 1);
    screen->keyboard = fopen(KEYBOARD, "re");
    screen->curses = screen->keyboard ? newterm(NULL, stdout, screen->keyboard) : NULL;
    if (!screen->curses)
        return fail_null(error, ERROR_UNSUPPORTED, "cannot draw on this terminal (give --stdio)");
    cbreak();
    noecho();
    keypad(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    choose_attributes(screen);
    return g_steal_pointer(&screen);
}

void screen_restore_terminal(void)
{
    if (stdscr && !isendwin())
        endwin();
}

void screen_close(Screen *screen)
{
    if (screen->curses) {
        endwin();
        delscreen(screen->curses);
    }
    if (screen->keyboard)
        fclose(screen->keyboard);
    g_free(screen);
}

Area screen_begin(void)
{
    erase();
    return (Area){.width = COLS, .height = LINES};
}

/* Replaces a character that the terminal's character set does not have. */
static wchar_t ascii_fallback(wchar_t character)
{
    static const wchar_t drawn[] = L"│▏─┌└├┬┴┼┐┘↑↓→←…", plain[] = L"||-++++++++^v><~";
    const wchar_t *at = wcschr(drawn, character);
    return at ? plain[at - drawn] : L'?';
}

void screen_draw(Screen *screen, Area area, int row, const StyledLine *line, Style base_style,
                 int skipped)
{
    if (row < 0 || row >= area.height || area.y + row >= LINES)
        return;
    mvhline(area.y + row, area.x, ' ' | (chtype)screen->attributes[base_style], area.width);
    int x = -skipped;
    for (const char *at = line->text->str; *at; at = g_utf8_next_char(at)) {
        const size_t byte = (size_t)(at - line->text->str);
        wchar_t character = (wchar_t)g_utf8_get_char(at);
        character = wcwidth(character) < 0 ? ascii_fallback(character) : character;
        const int width = wcwidth(character);
        if (x + width > area.width)
            break;
        const bool has_style = base_style == STYLE_PLAIN && byte < line->styles->len;
        /* A zero-width mark joins the character before it, so that one must be inside the area. */
        if (x >= !width) {
            attrset(screen->attributes[has_style ? (Style)line->styles->str[byte] : base_style]);
            mvaddnwstr(area.y + row, area.x + x, &character, 1);
        }
        x += width;
    }
    attrset(A_NORMAL);
}

void screen_force_redraw(void)
{
    clearok(curscr, true);
}

static Key key_for(wint_t code)
{
    static const struct {
        wint_t code;
        Key key;
    } keys[] = {
        {KEY_UP, PRESS_UP},         {KEY_DOWN, PRESS_DOWN},   {KEY_LEFT, PRESS_LEFT},
        {KEY_RIGHT, PRESS_RIGHT},   {KEY_HOME, PRESS_HOME},   {KEY_END, PRESS_END},
        {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_ENTER, PRESS_ENTER}, {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_BTAB, PRESS_BACK_TAB}, {KEY_F(1), PRESS_HELP},   {KEY_BACKSPACE, PRESS_BACKSPACE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i].code == code)
            return keys[i].key;
    return PRESS_NONE;
}

Key screen_read_key(Screen *screen, int milliseconds)
{
    wint_t code;
    refresh();
    timeout(milliseconds);
    const int kind = get_wch(&code);
    if (kind == ERR)
        return isatty(fileno(screen->keyboard)) ? PRESS_TIME_UP : PRESS_HANG_UP;
    if (kind == KEY_CODE_YES)
        return key_for(code);
    return code == '\b' || code == 0x7f ? PRESS_BACKSPACE : code;
}
