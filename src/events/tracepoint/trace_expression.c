#include "events/tracepoint/trace_expression.h"

#include "base/text.h"

#include <traceevent/event-parse.h>

typedef enum {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    BIT_AND,
    BIT_OR,
    BIT_XOR,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    AND,
    OR,
    EQUAL,
    UNEQUAL,
    LESS,
    GREATER,
    AT_MOST,
    AT_LEAST,
    NOT,
    COMPLEMENT,
    CONSTANT,
    FIELD,
    LENGTH,
    CAST,
    CHOICE,
    LITERAL,
    FLAGS,
    SYMBOL,
} Operation;

static const char *const operators[] = {
    "+",  "-",  "*",  "/",  "%", "&", "|",  "^",  "<<", ">>",
    "&&", "||", "==", "!=", "<", ">", "<=", ">=", "!",  "~",
};

typedef struct ValueName {
    u64 value;
    const char *text;
    const struct ValueName *next;
} ValueName;

struct TraceExpression {
    Operation operation;
    bool is_unsigned_long; /* which makes C compare and divide without sign */
    const TraceExpression *left, *right, *condition;
    u64 constant;
    TraceField field; /* for a cast, only its size and sign */
    const char *text; /* a literal, or what goes between flags */
    const ValueName *names;
};

typedef const TraceExpression *Compile(const TraceCompiler *, const struct tep_print_arg *);

static bool is_constant(const TraceExpression *operand)
{
    return !operand || operand->operation == CONSTANT;
}

/* The kernel's macros leave much to work out that is the same for every sample. */
static const TraceExpression *expression_new(const TraceCompiler *compiler,
                                             TraceExpression expression)
{
    if ((expression.operation < CONSTANT || expression.operation == CAST) &&
        is_constant(expression.left) && is_constant(expression.right))
        expression = (TraceExpression){.operation = CONSTANT,
                                       .is_unsigned_long = expression.is_unsigned_long,
                                       .constant = trace_evaluate_number(&expression, (Bytes){0})};
    return arena_copy(compiler->arena, &expression, sizeof expression);
}

static bool parse_constant(const char *text, u64 *value)
{
    char *end;
    *value = g_ascii_strtoull(text, &end, 0);
    return end != text && end[strspn(end, "uUlL")] == '\0';
}

/* Guards must read a field where libtraceevent will, so this takes the library's view of it. */
static TraceField field_from(const struct tep_format_field *parsed, bool swap)
{
    return (TraceField){
        .offset = (u32)parsed->offset,
        .size = (u32)parsed->size,
        .swap = swap,
        .is_signed = parsed->flags & TEP_FIELD_IS_SIGNED,
        .is_array = parsed->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC),
        .is_string = parsed->flags & TEP_FIELD_IS_STRING,
        .is_dynamic = parsed->flags & TEP_FIELD_IS_DYNAMIC,
        .is_relative = g_str_has_prefix(parsed->type, "__rel_loc"), /* a flag only since 1.5 */
    };
}

static const TraceExpression *compile_field(const TraceCompiler *compiler, const char *name,
                                            bool as_text)
{
    const struct tep_format_field *parsed = tep_find_any_field(compiler->event, name);
    if (!parsed)
        return NULL;
    TraceField field = field_from(parsed, compiler->swap);
    if (as_text ? !field.is_string : !trace_field_is_number(&field))
        return NULL;
    return expression_new(compiler,
                          (TraceExpression){.operation = FIELD,
                                            .is_unsigned_long = !field.is_signed && field.size == 8,
                                            .field = field});
}

static const TraceExpression *compile_choice(const TraceCompiler *compiler,
                                             const struct tep_print_arg_op *op, Compile *compile)
{
    if (!str_equal(op->op, "?") || !op->right || op->right->type != TEP_PRINT_OP)
        return NULL;
    TraceExpression choice = {
        .operation = CHOICE,
        .condition = trace_compile_number(compiler, op->left),
        .left = compile(compiler, op->right->op.left),
        .right = compile(compiler, op->right->op.right),
    };
    return choice.condition && choice.left && choice.right ? expression_new(compiler, choice)
                                                           : NULL;
}

static const TraceExpression *compile_operator(const TraceCompiler *compiler,
                                               const struct tep_print_arg_op *op)
{
    for (Operation operation = 0; operation < G_N_ELEMENTS(operators); operation++) {
        if (!str_equal(op->op, operators[operation]))
            continue;
        const TraceExpression *left = trace_compile_number(compiler, op->left);
        const TraceExpression *right = trace_compile_number(compiler, op->right);
        if (!left || !right)
            return NULL;
        return expression_new(
            compiler,
            (TraceExpression){.operation = operation,
                              .is_unsigned_long = left->is_unsigned_long || right->is_unsigned_long,
                              .left = left,
                              .right = right});
    }
    return compile_choice(compiler, op, trace_compile_number);
}

static const TraceExpression *compile_cast(const TraceCompiler *compiler,
                                           const struct tep_print_arg_typecast *cast)
{
    const struct {
        const char *signed_name, *unsigned_name;
        unsigned size;
    } types[] = {
        {"s8", "u8", 1},
        {"s16", "u16", 2},
        {"s32", "u32", 4},
        {"s64", "u64", 8},
        {"short", "unsigned short", 2},
        {"int", "unsigned int", 4},
        {"int", "unsigned", 4},
        {"long", "unsigned long", compiler->long_size},
        {"long long", "unsigned long long", 8},
    };
    const TraceExpression *operand = trace_compile_number(compiler, cast->item);
    if (!operand || g_str_has_suffix(cast->type, "*"))
        return operand;
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        TraceField type = {.size = types[i].size,
                           .is_signed = str_equal(cast->type, types[i].signed_name)};
        if (type.is_signed || str_equal(cast->type, types[i].unsigned_name))
            return expression_new(
                compiler, (TraceExpression){.operation = CAST,
                                            .is_unsigned_long = !type.is_signed && type.size == 8,
                                            .left = operand,
                                            .field = type});
    }
    return NULL;
}

const TraceExpression *trace_compile_number(const TraceCompiler *compiler,
                                            const struct tep_print_arg *argument)
{
    TraceExpression constant = {.operation = CONSTANT};
    switch (argument ? argument->type : TEP_PRINT_FUNC) {
    case TEP_PRINT_NULL: /* the missing side of a unary operator */
        return expression_new(compiler, constant);
    case TEP_PRINT_ATOM:
        return parse_constant(argument->atom.atom, &constant.constant)
                   ? expression_new(compiler, constant)
                   : NULL;
    case TEP_PRINT_FIELD:
        return compile_field(compiler, argument->field.name, false);
    case TEP_PRINT_DYNAMIC_ARRAY_LEN:
        return expression_new(
            compiler,
            (TraceExpression){.operation = LENGTH,
                              .field = field_from(argument->dynarray.field, compiler->swap)});
    case TEP_PRINT_TYPE:
        return compile_cast(compiler, &argument->typecast);
    case TEP_PRINT_OP:
        return compile_operator(compiler, &argument->op);
    default:
        return NULL;
    }
}

static const TraceExpression *compile_names(const TraceCompiler *compiler,
                                            TraceExpression expression,
                                            const struct tep_print_arg *value,
                                            const struct tep_print_flag_sym *list)
{
    for (const ValueName **tail = &expression.names; list; list = list->next) {
        ValueName *name = arena_new(compiler->arena, ValueName, 1);
        if (!list->str || !list->value || !parse_constant(list->value, &name->value))
            return NULL;
        name->text = list->str;
        *tail = name;
        tail = &name->next;
    }
    expression.left = trace_compile_number(compiler, value);
    return expression.left ? expression_new(compiler, expression) : NULL;
}

const TraceExpression *trace_compile_text(const TraceCompiler *compiler,
                                          const struct tep_print_arg *argument)
{
    switch (argument ? argument->type : TEP_PRINT_FUNC) {
    case TEP_PRINT_ATOM:
        return expression_new(compiler,
                              (TraceExpression){.operation = LITERAL, .text = argument->atom.atom});
    case TEP_PRINT_FIELD:
        return compile_field(compiler, argument->field.name, true);
    case TEP_PRINT_STRING:
        return compile_field(compiler, argument->string.string, true);
    case TEP_PRINT_FLAGS:
        return compile_names(
            compiler, (TraceExpression){.operation = FLAGS, .text = argument->flags.delim ?: ""},
            argument->flags.field, argument->flags.flags);
    case TEP_PRINT_SYMBOL:
        return compile_names(compiler, (TraceExpression){.operation = SYMBOL},
                             argument->symbol.field, argument->symbol.symbols);
    case TEP_PRINT_OP:
        return compile_choice(compiler, &argument->op, trace_compile_text);
    default:
        return NULL;
    }
}

static u64 apply(const TraceExpression *expression, u64 a, u64 b)
{
    bool is_signed = !expression->is_unsigned_long;
    int order = is_signed ? COMPARE((i64)a, (i64)b) : COMPARE(a, b);
    bool signs_matter = is_signed && (i64)b != -1; /* INT64_MIN / -1 would trap */
    switch (expression->operation) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case MULTIPLY:
        return a * b;
    case DIVIDE:
        return !b ? 0 : signs_matter ? (u64)((i64)a / (i64)b) : a / b;
    case REMAINDER:
        return !b ? 0 : signs_matter ? (u64)((i64)a % (i64)b) : a % b;
    case BIT_AND:
        return a & b;
    case BIT_OR:
        return a | b;
    case BIT_XOR:
        return a ^ b;
    case SHIFT_LEFT:
        return a << b % 64;
    case SHIFT_RIGHT:
        return is_signed ? (u64)((i64)a >> b % 64) : a >> b % 64;
    case AND:
        return a && b;
    case OR:
        return a || b;
    case EQUAL:
        return order == 0;
    case UNEQUAL:
        return order != 0;
    case LESS:
        return order < 0;
    case GREATER:
        return order > 0;
    case AT_MOST:
        return order <= 0;
    case AT_LEAST:
        return order >= 0;
    case NOT:
        return !b;
    default:
        return ~b;
    }
}

static const TraceExpression *choose(const TraceExpression *expression, Bytes raw)
{
    while (expression->operation == CHOICE)
        expression = trace_evaluate_number(expression->condition, raw) ? expression->left
                                                                       : expression->right;
    return expression;
}

static u64 evaluate_operation(const TraceExpression *expression, Bytes raw)
{
    if (expression->operation == CHOICE)
        return trace_evaluate_number(choose(expression, raw), raw);
    if (expression->operation == LENGTH)
        return trace_field_bytes(&expression->field, raw).size;
    u64 left = trace_evaluate_number(expression->left, raw);
    if (expression->operation == CAST)
        return narrow(left, 8 * expression->field.size, expression->field.is_signed);
    return apply(expression, left, trace_evaluate_number(expression->right, raw));
}

u64 trace_evaluate_number(const TraceExpression *expression, Bytes raw)
{
    return expression->operation == CONSTANT ? expression->constant
           : expression->operation == FIELD  ? trace_field_number(&expression->field, raw)
                                             : evaluate_operation(expression, raw);
}

static void print_flags(const TraceExpression *expression, u64 bits, GString *out)
{
    const char *separator = "";
    for (const ValueName *name = expression->names; name; name = name->next) {
        if ((i64)name->value > 0 && (bits & name->value) == name->value) {
            text_add(out, separator);
            text_untrusted(out, name->text);
            bits &= ~name->value;
            separator = expression->text;
        }
    }
    if (bits)
        g_string_append_printf(out, "%s0x%" PRIx64, separator, bits);
}

static void print_symbol(const ValueName *name, u64 value, GString *out)
{
    while (name && name->value != value)
        name = name->next;
    if (name)
        text_untrusted(out, name->text);
    else
        g_string_append_printf(out, "0x%" PRIx64, value);
}

void trace_evaluate_text(const TraceExpression *expression, Bytes raw, GString *out)
{
    expression = choose(expression, raw);
    if (expression->operation == LITERAL)
        text_untrusted(out, expression->text);
    else if (expression->operation == FIELD)
        trace_field_print(&expression->field, raw, out);
    else if (expression->operation == FLAGS)
        print_flags(expression, trace_evaluate_number(expression->left, raw), out);
    else
        print_symbol(expression->names, trace_evaluate_number(expression->left, raw), out);
}
