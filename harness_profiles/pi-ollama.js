// A pi extension that adds one Ollama model, which pi takes from no flag or variable.
export default function (pi) {
  const id = process.env.FACTORY_OLLAMA_MODEL;
  pi.registerProvider("ollama", {
    baseUrl: process.env.FACTORY_OLLAMA_URL,
    apiKey: "ollama",
    api: "openai-completions",
    models: [
      {
        id,
        name: id,
        reasoning: false,
        input: ["text"],
        cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
        contextWindow: Number(process.env.FACTORY_OLLAMA_CONTEXT),
        maxTokens: 6400,
        compat: { maxTokensField: "max_tokens" },
      },
    ],
  });
}
