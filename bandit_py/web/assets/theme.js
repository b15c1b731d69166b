// Applies the chosen theme before the first paint. With no choice, the system's holds.
const page = document.documentElement;
if (localStorage.theme && !page.dataset.theme) page.dataset.theme = localStorage.theme;

document.addEventListener("click", (event) => {
  if (event.target.id !== "theme") return;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  page.dataset.theme = (page.dataset.theme ?? system) === "dark" ? "light" : "dark";
  localStorage.theme = page.dataset.theme;
});
