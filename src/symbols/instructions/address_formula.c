#include "symbols/instructions/address_formula.h"

#include "base/cursor.h"

static u64 perform(const FormulaStep *step, u64 left, u64 right, const u64 *registers)
{
    const unsigned distance = right & (step->bits - 1);
    switch ((FormulaOperation)step->operation) {
    case FORMULA_CONSTANT:
        return step->constant;
    case FORMULA_SAMPLED:
        return registers[step->constant];
    case FORMULA_NARROW:
        return left;
    case FORMULA_EXTEND_SIGN:
        return sign_extend(left, (unsigned)step->constant);
    case FORMULA_ADD:
        return left + right;
    case FORMULA_SUBTRACT:
        return left - right;
    case FORMULA_MULTIPLY:
        return left * right;
    case FORMULA_MULTIPLY_HIGH:
        return multiply_and_shift(left, right, step->bits);
    case FORMULA_AND:
        return left & right;
    case FORMULA_OR:
        return left | right;
    case FORMULA_XOR:
        return left ^ right;
    case FORMULA_SHIFT_LEFT:
        return left << distance;
    case FORMULA_SHIFT_RIGHT:
        return left >> distance;
    default:
        return (u64)((i64)sign_extend(left, step->bits) >> distance);
    }
}

u64 address_formula_evaluate(const AddressFormula *formula, const u64 registers[FORMULA_REGISTERS])
{
    u64 results[MOST_FORMULA_STEPS] = {0};
    for (unsigned i = 0; i < formula->count; i++) {
        const FormulaStep *step = &formula->steps[i];
        results[i] = narrow(perform(step, results[step->left], results[step->right], registers),
                            step->bits, false);
    }
    return results[formula->count - 1];
}
