/* Finding a project's folder and its Python, and starting that. Nothing is run to find them. */
#include "python/interpreter.h"

#include "base/file.h"
#include "tool/program/program.h"
#include "tool/sandbox/allowed_paths.h"
#include "tool/sandbox/sandbox.h"

/* Made by scripts/bundle-python: boot.py and the stand-in's files, between form feeds, gzipped. */
extern const unsigned char python_bundle[];
extern const size_t python_bundle_size;

/* -c puts the working folder first on the path, where a project's json.py would hide the real one.
 */
#define LOADER                                                                            \
	"import sys\n"                                                                    \
	"if sys.version_info < (3, 9): sys.exit('crew needs Python 3.9 or later')\n"      \
	"sys.path[:] = filter(None, sys.path)\n"                                          \
	"import zlib\n"                                                                   \
	"FILES = zlib.decompress(sys.stdin.buffer.read(%zu), 31).decode().split('\\f')\n" \
	"exec(compile(FILES[0], '<crew>', 'exec'))\n"

/* What a Python needs to read of its installation, its virtual environment or pyenv's folder. */
#define INSTALLED_PARTS "bin lib lib64 pyvenv.cfg shims versions version libexec plugins pyenv.d"

/* ---- Finding ---- */

static void split_name(Str argument, Str *source, Str *name)
{
	*source = argument;
	*name = S("");
	for (size_t i = 0; i < argument.n; i++) {
		Str rest = str_skip(argument, i + 1);
		if (argument.p[i] == ':' && rest.n && str_made_of(rest, "_")) {
			*source = str_head(argument, i);
			*name = rest;
		}
	}
}

bool python_is_script(Str argument)
{
	Str source, name;
	split_name(argument, &source, &name);
	return str_ends(source, ".py");
}

/* The script's own folder; or for src/PACKAGE/main.py, the one that holds src. */
static Str folder_of_script(Arena *a, Str script)
{
	Str folder = path_folder(path_absolute(a, script));
	Str above = path_folder(folder);
	if (str_is(path_name(folder), "src"))
		return above;
	if (str_is(path_name(above), "src") &&
	    file_exists(a, path_join(a, path_folder(above), S("pyproject.toml"))))
		return path_folder(above);
	return folder;
}

static const Fault *find_interpreter(Arena *a, Str given, PythonProject *project)
{
	Str own = path_join(a, project->folder, S(".venv/bin/python"));
	Str program = str_or(given, file_exists(a, own) ? own : S("python3"));
	Str path = str_has(program, "/") ? program : child_find(a, program);
	if (!file_exists(a, path))
		return fault(a, FAULT_CONFIG,
		             "this project needs Python 3.9 or later, and there is no %.*s: "
		             "install it, or name one with --python-path",
		             FMT(program));
	project->interpreter = path_absolute(a, path);
	return NULL;
}

const Fault *python_locate(Arena *a, Str argument, Str interpreter, PythonProject *project)
{
	project->source = argument;
	if (!file_exists(a, argument))
		split_name(argument, &project->source, &project->name);
	if (!file_exists(a, project->source))
		return fault(a, FAULT_CONFIG, "there is no folder or script %.*s",
		             FMT(project->source));
	project->folder = project->source;
	if (!file_is_folder(a, project->source))
		project->folder = folder_of_script(a, project->source);
	return find_interpreter(a, interpreter, project);
}

/* ---- Starting ---- */

static void grant_reading(Arena *a, Grants *grants, Str path)
{
	Str real;
	if (!path_resolve(a, path, &real))
		PUSH(a, grants, (Grant){ .path = real });
}

/* A project's .venv may link anywhere, so a part that is itself a link is not followed. */
static void grant_installation(Arena *a, Grants *grants, Str program)
{
	Str prefix;
	if (path_resolve(a, path_folder(path_folder(program)), &prefix))
		return;
	Str parts = S(INSTALLED_PARTS);
	for (Str part; str_next(&parts, ' ', &part);)
		PUSH(a, grants, (Grant){ .path = path_join(a, prefix, part) });
}

/* The tools' own, and leave to read the project and the Python. */
static ToolPolicy policy_for(Arena *a, const PythonProject *project)
{
	ToolPolicy policy = project->config->policy;
	Grants grants = { 0 };
	for (size_t i = 0; i < policy.grants.n; i++)
		PUSH(a, &grants, policy.grants.at[i]);
	grant_reading(a, &grants, project->folder);
	grant_installation(a, &grants, project->interpreter);
	Str linked_to;
	if (!path_resolve(a, project->interpreter, &linked_to))
		grant_installation(a, &grants, linked_to);
	policy.grants = grants;
	return policy;
}

const Fault *interpreter_start(Arena *a, const PythonProject *project, Run *run, Peer *peer)
{
	ToolPolicy policy = policy_for(a, project);
	ToolUse use = { .policy = &policy, .run = run, .deadline = run->deadline };
	ChildSpec spec = { .confine = &use, .feed = true, .split = true };
	str_push(a, &spec.argv, project->interpreter);
	str_push(a, &spec.argv, S("-uc"));
	str_push(a, &spec.argv, str_fmt(a, LOADER, python_bundle_size));
	for (size_t i = 0; i < project->arguments.n; i++)
		str_push(a, &spec.argv, project->arguments.at[i]);

	*peer = (Peer){ .run = run, .console = &project->console };
	peer->incoming = buf_new(&peer->memory);
	peer->printed = buf_new(&peer->memory);
	peer->last_words = buf_new(&peer->memory);
	TRY(fault_as(a, FAULT_CONFIG, child_start(a, &spec, run->deadline, &peer->child)));
	const Fault *f = peer_write(
		a, peer, (Str){ (const char *)python_bundle, python_bundle_size }, run->deadline);
	if (f)
		peer_close(peer);
	return f;
}

const Fault *interpreter_run_code(Arena *a, const PythonProject *project, Run *run, Str code,
                                  bool is_trusted, Str *output)
{
	ToolPolicy policy = policy_for(a, project);
	if (policy.sandbox == SANDBOX_OFF && !is_trusted) {
		TRY(sandbox_check(a));
		policy.sandbox = SANDBOX_WORKDIR;
	}
	ToolUse use = { .policy = &policy, .run = run, .deadline = run->deadline };
	if (policy.timeout_ms)
		use.deadline = deadline_in(policy.timeout_ms, run->deadline);
	ChildSpec spec = { .feed = true };
	str_push(a, &spec.argv, project->interpreter);
	str_push(a, &spec.argv, S("-u"));
	str_push(a, &spec.argv, S("-"));
	const Fault *f = program_run(a, &use, spec, code, output);
	if (fault_is(f, FAULT_TIMEOUT) && !deadline_passed(run->deadline))
		return tools_timed_out(a, policy.timeout_ms);
	return f;
}
