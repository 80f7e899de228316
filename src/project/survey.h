/* What survey.c and signs.c share. */
#ifndef PROJECT_SURVEY_H
#define PROJECT_SURVEY_H

#include "project/modules.h"

typedef struct {
	Loader *l;
	Modules modules;
	Str function;    /* Of the entry; or empty. */
	bool only_warns; /* The files are the crew whatever this Python does. */
	bool has_crew_class, uses_crewai, objected_to_building;
	Str any_crew, any_kickoff; /* The first call of each, or empty. */
	Str any_call;              /* Likewise, of a model or a tool by the code itself. */
	Str other_tool;            /* The first that is made and is no stock tool, or empty. */
	Index *answers;            /* The variables that take one from input(). */
} Survey;

/* What surely changes the crew is refused, and what may is a warning. */
typedef enum { NOTE, WARN, REFUSE } Weight;

/* "Python VERB WHAT", at a word in a file. */
void survey_object(Survey *s, Weight weight, PythonNeed need, Str at, const char *verb, Str what);
void signs_check(Survey *s, const Module *module);

#endif
