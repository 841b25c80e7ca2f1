#include "events/metrics/formula.h"

#include "base/error.h"

#include <math.h>

enum { DEEPEST = 1000, MOST_NESTED = 200, LARGEST = 1 << 20 };

typedef enum {
    NUMBER,
    EVENT,
    CHOOSE,
    MINIMUM,
    MAXIMUM,
    RATIO,
    OR,
    XOR,
    AND,
    AT_MOST,
    AT_LEAST,
    LESS,
    GREATER,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
} Operation;

struct Formula {
    Operation operation;
    unsigned depth;
    double number;
    const char *event;
    const Formula *left, *right, *condition;
};

static const struct Operator {
    const char *symbol;
    Operation operation;
    int precedence; /* 0: it is a function of two values */
} operators[] = {
    {"min", MINIMUM},
    {"max", MAXIMUM},
    {"d_ratio", RATIO},
    {"||", OR, 1},
    {"|", OR, 1},
    {"^", XOR, 2},
    {"&&", AND, 3},
    {"&", AND, 3},
    {"<=", AT_MOST, 4},
    {">=", AT_LEAST, 4},
    {"> =", AT_LEAST, 4},
    {"<", LESS, 4},
    {">", GREATER, 4},
    {"+", ADD, 5},
    {"-", SUBTRACT, 5},
    {"*", MULTIPLY, 6},
    {"/", DIVIDE, 6},
    {"%", REMAINDER, 6},
    {0},
};

enum { LOOSEST = 1, TIGHTEST = 7 };

static double calculate(Operation operation, double a, double b)
{
    if (isnan(a) || isnan(b))
        return NAN;
    switch (operation) {
    case MINIMUM:
        return MIN(a, b);
    case MAXIMUM:
        return MAX(a, b);
    case RATIO:
        return b != 0 ? a / b : 0;
    case OR:
        return a != 0 || b != 0;
    case XOR:
        return (a != 0) != (b != 0);
    case AND:
        return a != 0 && b != 0;
    case AT_MOST:
        return a <= b;
    case AT_LEAST:
        return a >= b;
    case LESS:
        return a < b;
    case GREATER:
        return a > b;
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case MULTIPLY:
        return a * b;
    case DIVIDE:
        return b != 0 ? a / b : NAN;
    default:
        return fmod(a, b);
    }
}

double formula_evaluate(const Formula *formula, EventValue *value_of, const void *context)
{
    if (formula->operation == NUMBER)
        return formula->number;
    if (formula->operation == EVENT)
        return value_of(context, formula->event);
    if (formula->operation != CHOOSE)
        return calculate(formula->operation, formula_evaluate(formula->left, value_of, context),
                         formula_evaluate(formula->right, value_of, context));
    double condition = formula_evaluate(formula->condition, value_of, context);
    return isnan(condition) ? NAN
                            : formula_evaluate(condition != 0 ? formula->left : formula->right,
                                               value_of, context);
}

void formula_list_events(const Formula *formula, GPtrArray *events)
{
    if (!formula)
        return;
    if (formula->event && !g_ptr_array_find(events, formula->event, NULL))
        g_ptr_array_add(events, (char *)formula->event);
    formula_list_events(formula->left, events);
    formula_list_events(formula->right, events);
    formula_list_events(formula->condition, events);
}

const Formula *formula_number(FormulaScope *scope, double number)
{
    return arena_copy(scope->arena, &(Formula){.operation = NUMBER, .number = number},
                      sizeof(Formula));
}

const Formula *formula_event(FormulaScope *scope, const char *event)
{
    return arena_copy(scope->arena, &(Formula){.operation = EVENT, .event = g_intern_string(event)},
                      sizeof(Formula));
}

typedef struct {
    const char *text, *at;
    FormulaScope *scope;
    GError **error;
} Parser;

static const Formula *syntax_error(const Parser *parser, const char *message)
{
    error_set(parser->error, ERROR_INVALID, "%s", message);
    error_point_at(parser->error, parser->text, (size_t)(parser->at - parser->text));
    return NULL;
}

/* Returns NULL if either operand failed to parse. Folds constants. */
static const Formula *combine(Parser *parser, Formula node)
{
    if (!node.left || !node.right)
        return NULL;
    if (node.condition && node.condition->operation == NUMBER)
        return node.condition->number != 0 ? node.left : node.right;
    if (!node.condition && node.left->operation == NUMBER && node.right->operation == NUMBER)
        return formula_number(parser->scope,
                              calculate(node.operation, node.left->number, node.right->number));
    node.depth = 1 + MAX(MAX(node.left->depth, node.right->depth),
                         node.condition ? node.condition->depth : 0);
    return node.depth > DEEPEST ? syntax_error(parser, "the formula is too long")
                                : arena_copy(parser->scope->arena, &node, sizeof node);
}

static bool is_in_name(char c)
{
    return g_ascii_isalnum(c) || (c && strchr("_.:@?\\", c));
}

static bool accept(Parser *parser, const char *token)
{
    while (g_ascii_isspace(*parser->at))
        parser->at++;
    size_t size = strlen(token);
    bool is_next = strncmp(parser->at, token, size) == 0 &&
                   !(is_in_name(*token) && is_in_name(parser->at[size]));
    parser->at += is_next ? size : 0;
    return is_next;
}

static bool expect(Parser *parser, const char *token)
{
    g_autofree char *message = g_strdup_printf("'%s' is missing", token);
    return accept(parser, token) || syntax_error(parser, message);
}

/* In a name, operators are escaped with a backslash, and "@" stands for a slash. */
static char *take_name(Parser *parser)
{
    GString *name = g_string_new(NULL);
    for (accept(parser, ""); is_in_name(*parser->at); parser->at++) {
        parser->at += parser->at[0] == '\\' && parser->at[1];
        g_string_append_c(name, *parser->at == '@' ? '/' : *parser->at);
    }
    return g_string_free(name, false);
}

static const Formula *parse_choice(Parser *parser);

static const Formula *parse_call(Parser *parser, const char *function)
{
    for (const struct Operator *known = operators; known->symbol; known++) {
        if (!str_equal(known->symbol, function))
            continue;
        const Formula *left = parse_choice(parser);
        const Formula *right = left && expect(parser, ",") ? parse_choice(parser) : NULL;
        return combine(parser,
                       (Formula){.operation = known->operation, .left = left, .right = right});
    }
    g_autofree char *argument = take_name(parser);
    return parser->scope->look_up(parser->scope, function, argument, parser->error);
}

static const Formula *parse_binary(Parser *parser, int precedence);

static const Formula *parse_operand(Parser *parser)
{
    FormulaScope *scope = parser->scope;
    const bool is_negative = accept(parser, "-");
    if (is_negative || accept(parser, "!"))
        return combine(parser, (Formula){.operation = is_negative ? SUBTRACT : XOR,
                                         .left = formula_number(scope, !is_negative),
                                         .right = parse_binary(parser, TIGHTEST)});
    if (g_ascii_isdigit(*parser->at) || *parser->at == '.')
        return formula_number(scope, g_ascii_strtod(parser->at, (char **)&parser->at));
    const bool is_constant = accept(parser, "#");
    g_autofree char *name = take_name(parser);
    if (accept(parser, "(")) {
        const Formula *inner = *name ? parse_call(parser, name) : parse_choice(parser);
        return inner && expect(parser, ")") ? inner : NULL;
    }
    return *name ? scope->look_up(scope, is_constant ? "#" : NULL, name, parser->error)
                 : syntax_error(parser, "a number or a name is missing");
}

static const Formula *parse_binary(Parser *parser, int precedence)
{
    FormulaScope *scope = parser->scope;
    if (++scope->size > LARGEST || scope->nesting == MOST_NESTED)
        return syntax_error(parser, "the formula is too large, or refers to itself");
    scope->nesting++;
    const Formula *left = parse_operand(parser);
    for (const struct Operator *next = operators; left && next->symbol;) {
        if (next->precedence < precedence || !accept(parser, next->symbol)) {
            next++;
            continue;
        }
        left = combine(parser, (Formula){.operation = next->operation,
                                         .left = left,
                                         .right = parse_binary(parser, next->precedence + 1)});
        next = operators;
    }
    scope->nesting--;
    return left;
}

/* "A if CONDITION else B" */
static const Formula *parse_choice(Parser *parser)
{
    const Formula *left = parse_binary(parser, LOOSEST);
    if (!left || !accept(parser, "if"))
        return left;
    const Formula *condition = parse_binary(parser, LOOSEST);
    parser->scope->nesting++;
    const Formula *right = condition && expect(parser, "else") ? parse_choice(parser) : NULL;
    parser->scope->nesting--;
    return combine(
        parser,
        (Formula){.operation = CHOOSE, .left = left, .right = right, .condition = condition});
}

const Formula *formula_parse(const char *text, FormulaScope *scope, GError **error)
{
    Parser parser = {.text = text, .at = text, .scope = scope, .error = error};
    const Formula *formula = parse_choice(&parser);
    accept(&parser, "");
    return formula && *parser.at ? syntax_error(&parser, "this is not expected here") : formula;
}
