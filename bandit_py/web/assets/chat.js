// Keeps the end of a conversation in view as it grows, unless the reader has scrolled away.

const form = document.getElementById("say");
let isAtEnd = true;

new IntersectionObserver((entries) => (isAtEnd = entries.at(-1).isIntersecting)).observe(form);
new ResizeObserver(() => isAtEnd && form.scrollIntoView({ block: "nearest" })).observe(
  document.getElementById("conversation"),
);
