const system = matchMedia("(prefers-color-scheme: dark)");

export function startTheme() {
  const button = document.getElementById("theme");
  const root = document.documentElement;
  function apply() {
    root.dataset.theme = localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
    button.textContent = root.dataset.theme === "dark" ? "Light theme" : "Dark theme";
    dispatchEvent(new Event("themechange"));
  }
  button.onclick = () => {
    localStorage.setItem("theme", root.dataset.theme === "dark" ? "light" : "dark");
    apply();
  };
  system.onchange = apply;
  apply();
}
