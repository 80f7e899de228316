#include "model/provider.h"

/* One text, not an array of pointers, so that starting up has nothing to relocate. */
static const char table[] =
	"openai|OPENAI_API_KEY|OPENAI_BASE_URL OPENAI_API_BASE|https://api.openai.com/v1\n"
	"anthropic claude|ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN|"
	"ANTHROPIC_BASE_URL ANTHROPIC_API_BASE|https://api.anthropic.com\n"
	"azure azure_openai|AZURE_API_KEY AZURE_OPENAI_API_KEY|"
	"AZURE_ENDPOINT AZURE_OPENAI_ENDPOINT AZURE_API_BASE|\n"
	"gemini google|GOOGLE_API_KEY GEMINI_API_KEY|GEMINI_BASE_URL|"
	"https://generativelanguage.googleapis.com/v1beta/openai\n"
	"openrouter|OPENROUTER_API_KEY|OPENROUTER_BASE_URL|https://openrouter.ai/api/v1\n"
	"deepseek|DEEPSEEK_API_KEY|DEEPSEEK_BASE_URL|https://api.deepseek.com/v1\n"
	"cerebras|CEREBRAS_API_KEY|CEREBRAS_BASE_URL|https://api.cerebras.ai/v1\n"
	"dashscope|DASHSCOPE_API_KEY|DASHSCOPE_BASE_URL|"
	"https://dashscope-intl.aliyuncs.com/compatible-mode/v1\n"
	"groq|GROQ_API_KEY|GROQ_BASE_URL GROQ_API_BASE|https://api.groq.com/openai/v1\n"
	"mistral|MISTRAL_API_KEY|MISTRAL_BASE_URL MISTRAL_API_BASE|https://api.mistral.ai/v1\n"
	"xai|XAI_API_KEY|XAI_BASE_URL XAI_API_BASE|https://api.x.ai/v1\n"
	"ollama ollama_chat|OLLAMA_API_KEY|OLLAMA_HOST OLLAMA_API_BASE|http://localhost:11434\n"
	"hosted_vllm|VLLM_API_KEY|VLLM_BASE_URL|http://localhost:8000\n";

Str provider_all(void)
{
	return (Str){ table, sizeof table - 1 };
}

bool provider_next(Str *rest, Provider *provider)
{
	Str row;
	if (!str_next(rest, '\n', &row))
		return false;
	str_next(&row, '|', &provider->prefixes);
	str_next(&row, '|', &provider->key_variables);
	str_next(&row, '|', &provider->url_variables);
	provider->url = row;
	return true;
}

bool provider_find(Str prefix, Provider *provider)
{
	Provider row;
	for (Str rest = provider_all(); provider_next(&rest, &row);) {
		for (Str names = row.prefixes, name; str_next(&names, ' ', &name);) {
			if (str_eq_nocase(name, prefix)) {
				*provider = row;
				return true;
			}
		}
	}
	return false;
}

bool provider_is(const Provider *provider, const char *name)
{
	return str_starts(provider->prefixes, name);
}
