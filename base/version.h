#pragma once

#define SOUNDER_VERSION "0.1.0"
