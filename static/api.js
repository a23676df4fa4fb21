const page = document.getElementById("api");

window.SwaggerUIBundle({
  domNode: page,
  url: "/api/v1/schema/",
  validatorUrl: null, // it would send the schema's address to a third party
  deepLinking: true,
  defaultModelsExpandDepth: -1,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = page.dataset.csrf; // "Try it out" acts as whoever is signed in
    return request;
  },
});
