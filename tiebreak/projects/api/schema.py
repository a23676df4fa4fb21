from tiebreak.api.routes import Call, Json, Routes

routes = Routes("Schema")


@routes.get("/schema/", None, gives=Json)
def read_schema(call: Call) -> Json:
    """This description, as OpenAPI."""
    from tiebreak.api.openapi import api_schema

    return api_schema()


urlpatterns = routes.patterns()
