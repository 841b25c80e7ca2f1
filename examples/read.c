/* Prints each sample of a recording, with its fields and its stack.  usage: read FILE */
#include <errno.h>
#include <inttypes.h>
#include <perch.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    char *error;
    perch_recording *recording = perch_recording_open(argc > 1 ? argv[1] : "perf.data", 0, &error);
    if (!recording) {
        fprintf(stderr, "%s\n%s", error, errno == ENOENT ? "usage: read FILE\n" : "");
        free(error);
        return 1;
    }
    for (const perch_record *sample; (sample = perch_recording_next(recording));) {
        printf("%s %s", sample->comm ? sample->comm : "?", sample->event);
        const perch_field *field;
        for (size_t i = 0; (field = perch_record_field(sample, i)); i++)
            if (field->kind == PERCH_SIGNED || field->kind == PERCH_UNSIGNED)
                printf(" %s=%" PRId64, field->name, (int64_t)field->number);
        const perch_stack *stack = perch_record_stack(sample);
        for (size_t i = 0; i < stack->depth; i++)
            printf(" < %s", stack->frames[i]->function ? stack->frames[i]->function : "?");
        putchar('\n');
    }
    const char *damage = perch_recording_damage(recording);
    if (damage)
        fprintf(stderr, "%s\n", damage);
    const int status = damage != NULL;
    perch_recording_close(recording);
    return status;
}
