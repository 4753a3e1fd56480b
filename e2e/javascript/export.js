// Exports one AI SDK model call with the SDK's OTLP/HTTP JSON exporter, to OTEL_EXPORTER_OTLP_ENDPOINT.
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";

const provider = new BasicTracerProvider({
  resource: resourceFromAttributes({ "service.name": "javascript" }),
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
});

const span = provider.getTracer("ai").startSpan("ai.generateText.doGenerate", {
  attributes: {
    "ai.operationId": "ai.generateText.doGenerate",
    "ai.model.provider": "openai.chat",
    "ai.model.id": "gpt-5-mini",
    "ai.prompt.messages": JSON.stringify([{ role: "user", content: [{ type: "text", text: "Wetter in Zürich? 🌨" }] }]),
    "ai.response.text": "Schnee.",
    "ai.response.finishReason": "stop",
    "ai.usage.inputTokens": 21,
    "ai.usage.outputTokens": 3,
    "app.preview": "cut 🌨".slice(0, -1), // half a surrogate pair, as a length limit leaves it
  },
});
span.end();

await provider.forceFlush(); // throws unless the export was accepted
console.log(JSON.stringify(span.spanContext()));
