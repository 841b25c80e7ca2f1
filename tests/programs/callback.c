/* A function called NAME, with a frame of about PADDING bytes, that calls back. */
int NAME(void (*function)(void))
{
    volatile char padding[PADDING];
    padding[0] = 1;
    function();
    return padding[0];
}
