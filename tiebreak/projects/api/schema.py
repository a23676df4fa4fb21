from tiebreak.api.routes import Call, Json, Routes
lazy from tiebreak.api.openapi import api_schema

routes = Routes("Schema")


@routes.get("/schema/", None, gives=Json)
def read_schema(call: Call) -> Json:
    """This description, as OpenAPI."""
    return api_schema()


urlpatterns = routes.patterns()
