from modeling.models.runs import *
