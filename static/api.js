const page = document.getElementById("api");
const dark = matchMedia("(prefers-color-scheme: dark)");
dark.onchange = () => document.documentElement.classList.toggle("dark-mode", dark.matches); // Swagger's own switch
dark.onchange();

// The page has its own heading and sign-in, so of Swagger it takes only the description and the routes.
function routesAlone({ React: { createElement: h } }) {
  function Layout({ getComponent, specSelectors }) {
    const part = (name, properties) => h(getComponent(name, true), properties);
    return h("div", { className: "swagger-ui" },
      part("SvgAssets"),
      part("errors"),
      h("div", { className: "lead" }, part("Markdown", { source: specSelectors.info().get("description") })),
      h("h2", { className: "visually-hidden" }, "Routes"),
      specSelectors.loadingStatus() === "success" && part("operations"),
    );
  }
  const DeepLink = ({ text }) => h("span", null, text); // Swagger's is a link inside a button, which screen readers lose
  return { components: { Layout, DeepLink, authorizeOperationBtn: () => null } };
}

window.SwaggerUIBundle({
  domNode: page,
  url: document.getElementById("schema").href,
  plugins: [routesAlone],
  layout: "Layout",
  deepLinking: true,
  syntaxHighlight: false,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = page.dataset.csrf; // "Try it out" acts as whoever is signed in
    return request;
  },
});
