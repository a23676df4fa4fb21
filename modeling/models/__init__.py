from modeling.models.detection import *
from modeling.models.review import *
from modeling.models.runs import *
