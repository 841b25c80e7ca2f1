#include "symbols/instructions/address_formula.h"

#include "base/cursor.h"

static u64 perform(const FormulaStep *step, u64 left, u64 right, const u64 *registers)
{
    const unsigned distance = right & (step->bits - 1);
    switch ((FormulaOperation)step->operation) {
    case STEP_CONSTANT:
        return step->constant;
    case STEP_REGISTER:
        return registers[step->constant];
    case STEP_NARROW:
        return left;
    case STEP_EXTEND_SIGN:
        return sign_extend(left, (unsigned)step->constant);
    case STEP_ADD:
        return left + right;
    case STEP_SUBTRACT:
        return left - right;
    case STEP_MULTIPLY:
        return left * right;
    case STEP_MULTIPLY_HIGH:
        return (u64)((unsigned __int128)left * right >> step->bits);
    case STEP_AND:
        return left & right;
    case STEP_OR:
        return left | right;
    case STEP_XOR:
        return left ^ right;
    case STEP_SHIFT_LEFT:
        return left << distance;
    case STEP_SHIFT_RIGHT:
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
