/* Functions that DWARF describes inside others. Each calls the inline function `core`. */
static volatile int sink;

static inline __attribute__((always_inline)) void core(void)
{
    sink = 0x2a;
}

#if defined __cplusplus
namespace space
{
__attribute__((noinline)) void OUTER(void)
{
    struct Local {
        __attribute__((noinline)) static void method()
        {
            core();
        }
    };
    Local::method();
    []() __attribute__((noinline))
    {
        core();
    }
    ();
    core();
}
} // namespace space
#elif defined __clang__
void OUTER(void);
void OUTER(void)
{
    core();
}
#else
void OUTER(void);
void OUTER(void)
{
    __attribute__((noinline)) void nested(void)
    {
        core();
    }
    nested();
    core();
}
#endif
