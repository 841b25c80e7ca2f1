/* Functions with many kinds of frame, for any processor and without a C library. Each has one
 * caller, so its name gives its whole stack. */
#define FUNCTION __attribute__((noinline))

volatile long sink;
volatile double real;

struct flags {
    unsigned low : 3, high : 7;
};
struct halves {
    short first, second;
};

FUNCTION long bare_leaf(long n)
{
    return n * 3 + sink;
}

FUNCTION long leaf_with_frame(long n)
{
    volatile long numbers[80];
    numbers[n] = n;
    return numbers[n];
}

FUNCTION long leaf_with_registers(void)
{
    long a = sink, b = sink, c = sink, d = sink, e = sink, f = sink, g = sink, h = sink;
    long i = sink, j = sink, k = sink, l = sink, m = sink, n = sink, o = sink, p = sink;
    sink = a, sink = b, sink = c, sink = d, sink = e, sink = f, sink = g, sink = h;
    sink = i, sink = j, sink = k, sink = l, sink = m, sink = n, sink = o, sink = p;
    return a;
}

FUNCTION void fill(volatile char *bytes)
{
    bytes[0] = 1;
}

FUNCTION long variable_frame(long size)
{
    volatile char bytes[size];
    fill(bytes);
    return bytes[0] + leaf_with_registers();
}

FUNCTION long large_frame(long n)
{
    volatile char bytes[5000];
    bytes[n] = 1;
    return leaf_with_frame(n) + bytes[n];
}

FUNCTION long variadic(long count, ...)
{
    __builtin_va_list list;
    __builtin_va_start(list, count);
    long sum = bare_leaf(count);
    while (count--)
        sum += __builtin_va_arg(list, long);
    __builtin_va_end(list);
    return sum;
}

FUNCTION void by_pointer(void)
{
    sink++;
}

void (*volatile pointer)(void) = by_pointer;

FUNCTION long returns_early(long n)
{
    if (n > 1)
        return n;
    const double kept = real;
    pointer();
    real = kept;
    return sink;
}

FUNCTION long in_case(long n)
{
    return sink += n;
}

FUNCTION long switches(long n)
{
    switch (n) {
    case 0:
        return in_case(5) + 1;
    case 1:
        return in_case(sink) * 7;
    case 2:
        return in_case(2) ^ n;
    case 3:
        sink = 9;
        return 4;
    case 4:
        return in_case(11) - sink;
    default:
        return 0;
    }
}

FUNCTION long after_tail_call(long n)
{
    return sink = n;
}

FUNCTION long before_tail_call(void)
{
    return sink;
}

FUNCTION long tail_calls(void)
{
    return after_tail_call(before_tail_call() + 1);
}

FUNCTION long takes_parts(struct flags *flags, struct halves halves)
{
    return flags->high + halves.first + halves.second;
}

#ifdef IMPORTS
long first_import(long), second_import(long);

long imports(long n)
{
    while (sink)
        n += first_import(n) + second_import(0x12345678);
    return n;
}
#endif

FUNCTION void finish(void)
{
    sink = 0;
    __builtin_trap();
}

FUNCTION void work(void)
{
    sink = 2;
    sink = variable_frame(sink + 30);
    sink = 2;
    sink = large_frame(sink);
    sink = variadic(3, 1L, 2L, 3L);
    for (long n = 0; n < 5; n++)
        sink = switches(n) + returns_early(n);
    sink = tail_calls();
}

/* The unwinder takes the first instructions at the entry point for a root, so this comes last. */
void _start(void)
{
    work();
    finish();
}
