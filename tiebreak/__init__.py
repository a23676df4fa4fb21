"""Settings, command line, serving, projects and jobs: the base that the other apps stand on."""
