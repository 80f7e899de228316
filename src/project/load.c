/* Finding a project's files, and bringing both formats to one shape. */
#include "base/file.h"
#include "format/dotenv.h"
#include "project/loader.h"

static Str inside(Loader *l, Str folder, const char *name)
{
	return path_join(l->a, folder, str_c(name));
}

static bool holds(Loader *l, Str folder, const char *name)
{
	return file_exists(l->a, inside(l, folder, name));
}

/* FOLDER/STEM with the first of these endings that exists; or empty. */
static Str find_file(Loader *l, Str folder, const char *stem, const char *endings)
{
	for (Str rest = str_c(endings), ending; str_next(&rest, ' ', &ending);) {
		const char *name = str_fmt(l->a, "%s.%.*s", stem, FMT(ending)).p;
		if (holds(l, folder, name))
			return inside(l, folder, name);
	}
	return S("");
}

/* ---- crew.jsonc and agents/NAME.jsonc ---- */

static Json *read_agent_file(Loader *l, const Json *entry)
{
	Str folder = inside(l, l->project->folder, "agents");
	Str path = find_file(l, folder, path_z(l->a, entry->text), "jsonc json");
	if (!path.n || str_has(entry->text, "..") || str_starts(entry->text, "/")) {
		report_problem(l, entry->at, "there is no file agents/%.*s.jsonc",
		               FMT(entry->text));
		return NULL;
	}
	Json *object = report_read_object(l, path);
	if (object)
		object->key = entry->text;
	return object;
}

/* False: a file could not be read, and going on would only find problems that follow from that. */
static bool gather_jsonc(Loader *l, Str path)
{
	if (!(l->crew = report_read_object(l, path)))
		return false;
	Index *seen = NULL;
	l->agents = json_object(l->a);
	l->tasks = json_object(l->a);
	for (const Json *entry = keys_strings(l, l->crew, "agents"); entry; entry = entry->next) {
		Json *object =
			index_add(l->a, &seen, entry->text) ? read_agent_file(l, entry) : NULL;
		if (object)
			json_append(l->agents, entry->text, object);
	}
	JSON_EACH (entry, keys_value(l, l->crew, "tasks", JSON_ARRAY)) {
		Json *task = json_alias(l->a, entry);
		Str name = keys_text(l, task, "name");
		json_append(l->tasks, name.n ? name : str_fmt(l->a, "task_%u", l->tasks->count + 1),
		            task);
	}
	if (!l->problems.n && !(l->agents->count && l->tasks->count))
		report_problem(l, l->crew->at, "a crew needs lists of agents and tasks");
	return !l->problems.n;
}

/* ---- agents.yaml and tasks.yaml ---- */

static Str find_yaml(Loader *l, Str folder, const char *stem)
{
	return find_file(l, folder, stem, "yaml yml");
}

static bool holds_yaml(Loader *l, Str folder)
{
	return find_yaml(l, folder, "agents").n || find_yaml(l, folder, "tasks").n;
}

static Str find_config(Loader *l)
{
	Str folder = l->project->folder, src = inside(l, folder, "src");
	Str config = inside(l, folder, "config"), found = { 0 };
	if (holds_yaml(l, folder))
		return folder;
	if (holds_yaml(l, config))
		return config;
	StrList packages = { 0 };
	if (file_is_folder(l->a, src))
		report_fault(l, file_list(l->a, src, &packages));
	for (size_t i = 0; i < packages.n; i++) {
		config = inside(l, path_join(l->a, src, packages.at[i]), "config");
		if (!holds_yaml(l, config))
			continue;
		if (found.n)
			report_problem(l, NULL, "crews in both %.*s and %.*s: name one", FMT(found),
			               FMT(config));
		found = config;
	}
	if (!found.n)
		report_problem(l, NULL,
		               "no crew here: expected crew.jsonc, or agents.yaml and tasks.yaml "
		               "(also in config or src/*/config)");
	return found;
}

/* "common: &common ..." is there to be referred to, unless it is a whole agent or task itself. */
static bool is_template(const Json *entry, Entity entity)
{
	if (keys_has_required(entity, entry) || keys_place(entry) != entry->key.p)
		return false;
	Str gap = str_between(entry->key.p, entry->at);
	return str_starts(str_trim(str_skip(gap, entry->key.n + 1)), "&");
}

/* Each entry gets members of its own: an alias shares them, and crew.py may add to one. */
static Json *read_yaml(Loader *l, Str config, Entity entity)
{
	const char *stem = entity == ENTITY_AGENT ? "agents" : "tasks";
	Str path = find_yaml(l, config, stem);
	const Json *file = report_read_object(
		l, path.n ? path : str_fmt(l->a, "%.*s/%s.yaml", FMT(config), stem));
	Json *entries = json_object(l->a);
	JSON_EACH (entry, file) {
		Json *own = json_new(l->a, entry->kind, entry->text);
		own->at = entry->at;
		json_append_all(l->a, own, entry);
		if (!is_template(entry, entity))
			json_append(entries, entry->key, own);
		else if (entry->kind == JSON_OBJECT)
			keys_check(l, entity,
			           entry); /* It may be incomplete by a slip of the pen. */
	}
	if (file && !entries->count)
		report_problem(l, file->at, "a crew needs lists of agents and tasks");
	return entries;
}

/* The crew's class is in crew.py, or in a flow in some other file beside the config folder. */
static void scan_python(Loader *l)
{
	StrList names = { 0 };
	Source source;
	if (!holds(l, l->package, "crew.py"))
		report_fault(l, file_list(l->a, l->package, &names));
	else if (report_read(l, inside(l, l->package, "crew.py"), &source))
		python_scan(l, source.text);
	for (size_t i = 0; i < names.n; i++) {
		Str name = names.at[i];
		if (str_ends(name, ".py") && name.p[0] != '.' &&
		    report_read(l, path_join(l->a, l->package, name), &source) &&
		    str_has(source.text, "\n@CrewBase"))
			python_scan(l, source.text);
	}
}

static Str package_of(Loader *l, Str config)
{
	if (!str_is(path_name(path_absolute(l->a, config)), "config") ||
	    holds(l, config, "crew.py"))
		return config;
	return str_is(path_name(config), "config") ? path_folder(config) : inside(l, config, "..");
}

static bool gather_yaml(Loader *l)
{
	Str config = find_config(l);
	if (l->problems.n)
		return false;
	l->classic = true;
	l->package = package_of(l, config);
	l->crew = json_object(l->a);
	l->agents = read_yaml(l, config, ENTITY_AGENT);
	l->tasks = read_yaml(l, config, ENTITY_TASK);
	return !l->problems.n;
}

/* ---- Either ---- */

static bool all_are_objects(Loader *l, const Json *entries)
{
	JSON_EACH (entry, entries)
		if (entry->kind != JSON_OBJECT)
			report_lack(l, entry, "settings below it");
	return !l->problems.n;
}

static void read_agents(Loader *l)
{
	Project *project = l->project;
	project->agents.n = project->agents.room = l->agents->count;
	AgentSpec *agent = project->agents.at = NEW(l->a, AgentSpec, l->agents->count);
	for (Json *object = l->agents->first; object; object = object->next) {
		spec_read_agent(l, object, agent);
		*index_slot(l->a, &l->agent_names, object->key) = agent++;
	}
}

static void read_manager(Loader *l, const Json *process)
{
	AgentSpec *manager = NEW(l->a, AgentSpec, 1);
	const Json *entry = keys_value(l, l->crew, "manager_agent", JSON_STRING);
	Json *object = entry ? read_agent_file(l, entry) : NULL;
	manager->name = S("manager");
	if (object)
		spec_read_agent(l, object, manager);
	else
		spec_read_llm(l, l->crew, "manager_llm", &manager->llm);
	manager->allow_delegation = true;
	l->project->manager = manager;
	if (!entry && !manager->llm.model.n)
		report_problem(l, process->at,
		               "a hierarchical crew needs manager_llm or manager_agent");
	if (entry && (manager->tools.n || index_get(l->agent_names, entry->text)))
		report_problem(l, entry->at,
		               "the manager cannot have tools or be among the agents");
}

static void read_crew(Loader *l)
{
	Project *project = l->project;
	keys_check(l, ENTITY_CREW, l->crew);
	project->name = str_or(keys_text(l, l->crew, "name"), S("crew"));
	project->max_rpm = keys_count(l, l->crew, "max_rpm");
	const Json *inputs = json_get(l->crew, "inputs"); /* One of them may be named "python". */
	project->defaults = json_is(inputs, JSON_OBJECT)
	                            ? inputs
	                            : keys_value(l, l->crew, "inputs", JSON_OBJECT);
	read_agents(l);
	const Json *process = keys_value(l, l->crew, "process", JSON_STRING);
	if (str_is(json_str(process), "hierarchical"))
		read_manager(l, process);
	else if (process && !str_is(process->text, "sequential"))
		report_must_be(l, process, "process", "sequential or hierarchical");
	spec_read_tasks(l);
}

static void read_env(Loader *l)
{
	Str path = inside(l, l->project->folder, ".env"), warning;
	Source source;
	Json *values;
	/* A folder of that name is a Python environment. */
	if (!file_exists(l->a, path) || file_is_folder(l->a, path) ||
	    !report_read(l, path, &source) ||
	    !report_fault(l, dotenv_parse(l->a, source, &values, &warning)))
		return;
	l->project->env = values;
	if (warning.n)
		str_push(l->a, &l->project->warnings, warning);
}

const Fault *project_load(Arena *a, Str folder, bool ignore_python, Deadline deadline,
                          Project *project)
{
	*project = (Project){ .folder = folder };
	Loader l = { .a = a, .project = project, .deadline = deadline };
	if (!file_is_folder(a, folder))
		return fault(a, FAULT_CONFIG, "%.*s is not a folder", FMT(folder));
	Str jsonc = find_file(&l, folder, "crew", "jsonc json");
	if ((jsonc.n ? gather_jsonc(&l, jsonc) : gather_yaml(&l)) &&
	    all_are_objects(&l, l.agents) && all_are_objects(&l, l.tasks)) {
		if (l.classic && !ignore_python)
			scan_python(&l);
		/* What crew.py adds may be just what the YAML lacks, so its refusal stands alone.
		 */
		if (!l.problems.n)
			read_crew(&l);
		read_env(&l);
	}
	return report_verdict(&l);
}
