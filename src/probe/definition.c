#include "probe/definition.h"

ProbeDefinition *probe_definition_copy(const ProbeDefinition *definition)
{
    ProbeDefinition *copy = g_memdup2(definition, sizeof *definition);
    copy->group = g_strdup(definition->group);
    copy->event = g_strdup(definition->event);
    copy->place = g_strdup(definition->place);
    copy->arguments = g_strdup(definition->arguments);
    return copy;
}

void probe_definition_free(ProbeDefinition *definition)
{
    g_free(definition->group);
    g_free(definition->event);
    g_free(definition->place);
    g_free(definition->arguments);
    g_free(definition);
}

char *probe_definition_text(const ProbeDefinition *definition)
{
    return g_strdup_printf("%c:%s/%s %s%s%s", definition->is_return ? 'r' : 'p', definition->group,
                           definition->event, definition->place, *definition->arguments ? " " : "",
                           definition->arguments);
}

ProbeDefinition *probe_definition_parse(ProbeKind kind, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", 3);
    char *colon = words[0] && words[1] ? strchr(words[0], ':') : NULL;
    char *slash = colon ? strchr(colon, '/') : NULL;
    if (!slash)
        return NULL;
    *slash = '\0';
    return probe_definition_copy(&(ProbeDefinition){.kind = kind,
                                                    .is_return = line[0] == 'r',
                                                    .group = colon + 1,
                                                    .event = slash + 1,
                                                    .place = words[1],
                                                    .arguments = words[2] ?: ""});
}

char *probe_definition_name(const ProbeDefinition *definition)
{
    return g_strconcat(definition->group, ":", definition->event, NULL);
}
