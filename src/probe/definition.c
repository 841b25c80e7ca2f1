#include "probe/definition.h"

void probe_definitions_add(GArray *definitions, ProbeDefinition definition)
{
    definition.group = g_intern_string(definition.group);
    definition.event = g_intern_string(definition.event);
    definition.place = g_intern_string(definition.place);
    definition.arguments = g_intern_string(definition.arguments);
    definition.function = g_intern_string(definition.function);
    g_array_append_val(definitions, definition);
}

void probe_definitions_parse(GArray *definitions, ProbeKind kind, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", 3);
    char *colon = words[0] && words[1] ? strchr(words[0], ':') : NULL;
    char *slash = colon ? strchr(colon, '/') : NULL;
    if (!slash)
        return;
    *slash = '\0';
    probe_definitions_add(definitions, (ProbeDefinition){.kind = kind,
                                                         .is_return = line[0] == 'r',
                                                         .group = colon + 1,
                                                         .event = slash + 1,
                                                         .place = words[1],
                                                         .arguments = words[2] ?: ""});
}

char *probe_definition_text(const ProbeDefinition *definition)
{
    return g_strdup_printf("%c%.0u:%s/%s %s%s%s", definition->is_return ? 'r' : 'p',
                           definition->most_active, definition->group, definition->event,
                           definition->place, *definition->arguments ? " " : "",
                           definition->arguments);
}

char *probe_definition_name(const ProbeDefinition *definition)
{
    return g_strconcat(definition->group, ":", definition->event, NULL);
}
