/*
 * A project that has Python of its own. Each run starts its entry point in the host's Python, with
 * our stand-in for the crewai modules (crew_stand_in/), and serves the kickoffs that it describes.
 */
#ifndef PYTHON_PYTHON_H
#define PYTHON_PYTHON_H

#include "crew/kickoff.h"
#include "crew/tally.h"
#include "engine/envelope.h"

/* Where the project's standard streams lead. Either may wait. */
typedef struct {
	const Fault *(*print)(Arena *a, Str line, Deadline deadline);
	/* The line has its end, or is empty at the end of input. NULL: there is nothing to read. */
	const Fault *(*read)(Arena *a, Str prompt, Deadline deadline, Str *line);
	bool is_terminal;
} Console;

/* Any number of runs can share one. */
typedef struct {
	Str source, name; /* A folder or a script; and what in it to start, or empty. */
	Str folder;       /* The project's, which has its .env and .venv. */
	Str interpreter;
	Str module;         /* If set, it is started in place of the source, as by python -m. */
	StrList arguments;  /* For its sys.argv. */
	Str export_to;      /* If set, its first kickoff is written there as a project, not run. */
	const Json *dotenv; /* Or NULL. */
	const AgentConfig *config;
	bool ignore_project_llms, ignore_project_routes; /* The second: its variables too. */
	int64_t jobs;
	Console console;
	const Json *operators_inputs; /* If it is served: any other input may be a client's. */

	/* What its runs have in common, as hashes. */
	Tally warnings, files, files_of_rows;
} PythonProject;

/* What the operator lays over the inputs that the code passes. */
typedef struct {
	const Json *values; /* An object, or NULL. */
	Str message;        /* A turn's, or empty. */
	Str message_input;  /* Its name, if the operator gave one. */
} PythonInputs;

bool python_is_script(Str argument); /* FILE.py or FILE.py:NAME */
/* Sets the first four fields, from such an argument or a folder, and --python-path or nothing. */
MUST_CHECK const Fault *python_locate(Arena *a, Str argument, Str interpreter,
                                      PythonProject *project);

/* Each kickoff is a copy of `pattern`, which has no crew, and counts in that one's meter. */
MUST_CHECK const Fault *python_run(Arena *a, PythonProject *project, Kickoff *pattern,
                                   PythonInputs inputs, Outcome *outcome);

#endif
