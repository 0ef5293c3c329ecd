/* Taiga's header for the extensions of AMD's Compute Abstraction Layer. */
#ifndef TAIGA_CAL_EXT_H
#define TAIGA_CAL_EXT_H

#include "cal.h"

#ifdef __cplusplus
extern "C" {
#endif

#define CALAPIENTRYP *

/* Direct3D's are named so that programs can ask; Taiga has the others. */
typedef enum {
  CAL_EXT_D3D9 = 0x1001,
  CAL_EXT_D3D10 = 0x1003,
  CAL_EXT_COUNTERS = 0x1004,
  CAL_EXT_DOMAIN_PARAMS = 0x1005,
  CAL_EXT_RES_CREATE = 0x1006,
  CAL_EXT_COMPUTE_SHADER = 0x1007,
  CAL_EXT_SAMPLER_PARAM = 0x1008,
  CAL_EXT_WAIT_FOR_EVENTS = 0x8009
} CALextid;

typedef CALvoid* CALextproc;

CALAPI CALresult calExtSupported(CALextid extension);
CALAPI CALresult calExtGetVersion(CALuint* major, CALuint* minor, CALextid extension);
CALAPI CALresult calExtGetProc(CALextproc* function, CALextid extension, const CALchar* name);

/* "calCtxRunProgramParams": calCtxRunProgram, with each v# that is not declared as the position
 * interpolated between its values at three corners of the domain. The upper left is (x, y), the
 * lower left (x, y + height) and the lower right (x + width, y + height). */
typedef struct CALvec4fRec {
  CALfloat x, y, z, w;
} CALvec4f;
typedef struct CALparamRec {
  CALvec4f ul, ll, lr;
} CALparam;
typedef struct CALdomainparamRec {
  CALparam param0, param1, param2, param3, param4, param5, param6, param7;
} CALdomainparam;
typedef CALresult (*PFNCALCTXRUNPROGRAMPARAMS)(CALevent* event, CALcontext context,
                                               CALfunc function, const CALdomain* domain,
                                               const CALdomainparam* parameters);

/* "calResCreate1D" and "calResCreate2D": a resource in the application's memory. */
typedef CALresult (*PFNCALRESCREATE1D)(CALresource* resource, CALdevice device, CALvoid* memory,
                                       CALuint width, CALformat format, CALuint size,
                                       CALuint flags);
typedef CALresult (*PFNCALRESCREATE2D)(CALresource* resource, CALdevice device, CALvoid* memory,
                                       CALuint width, CALuint height, CALformat format,
                                       CALuint size, CALuint flags);

/* The compute calls of cal.h, which began as an extension. */
typedef CALresult (*PFNCALCTXRUNPROGRAMGRID)(CALevent*, CALcontext, CALprogramGrid*);
typedef CALresult (*PFNCALCTXRUNPROGRAMGRIDARRAY)(CALevent*, CALcontext, CALprogramGridArray*);
typedef CALresult (*PFNCALMODULEGETFUNCINFO)(CALfuncInfo*, CALcontext, CALmodule, CALfunc);

/* "calCtxSetSamplerParams". The value is a float that holds one of the modes below. One wrap mode
 * serves all axes, and the magnification filter is the one used. */
typedef enum {
  CAL_SAMPLER_PARAM_DEFAULT,
  CAL_SAMPLER_PARAM_MIN_FILTER,
  CAL_SAMPLER_PARAM_MAG_FILTER,
  CAL_SAMPLER_PARAM_WRAP_S,
  CAL_SAMPLER_PARAM_WRAP_T,
  CAL_SAMPLER_PARAM_WRAP_R
} CALsamplerParameter;
typedef enum { CAL_SAMPLER_MIN_LINEAR, CAL_SAMPLER_MIN_NEAREST } CALsamplerParamMinFilter;
typedef enum { CAL_SAMPLER_MAG_NEAREST, CAL_SAMPLER_MAG_LINEAR } CALsamplerParamMagFilter;
typedef enum {
  CAL_SAMPLER_WRAP_REPEAT,
  CAL_SAMPLER_WRAP_MIRRORED_REPEAT,
  CAL_SAMPLER_WRAP_CLAMP_TO_EDGE,
  CAL_SAMPLER_WRAP_CLAMP_TO_BORDER = 6
} CALsamplerParamWrapMode;
typedef CALresult (*PFNCALSETSAMPLERPARAMS)(CALcontext context, CALname sampler,
                                            CALsamplerParameter parameter, CALvoid* value);

/* "calCtxWaitForEvents". */
typedef CALresult (*PFNCALCTXWAITFOREVENTS)(CALcontext context, CALevent* events, CALuint count,
                                            CALuint flags);

#ifdef __cplusplus
}
#endif
#endif
