; Why do all pixels but the first get the last texel?
;
; Without `unnorm` a resource spans 0 to 1, so sampling i0 at 1.0, 2.0, ... clamps at the edge.
; i1 is declared with `unnorm` and takes texel numbers. Lane x of the output is from i0, y from i1:
;
;   taiga exec sampling.il 'i0=float[8]:iota' 'i1=float[8]:iota' 'o0=float2[8]'
;
; Only pixels inside the domain are written, which is the other way to get unexpected zeros:
;
;   taiga exec sampling.il 'i0=float[8]:iota' 'i1=float[8]:iota' 'o0=float2[8]' --domain 4,1
il_ps_2_0
dcl_input_position_interp(linear_noperspective) vWinCoord0.xy__
dcl_output_generic o0
dcl_resource_id(0)_type(2d)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
dcl_resource_id(1)_type(2d,unnorm)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
flr r0.xy__, vWinCoord0
sample_resource(0)_sampler(0) r1.x___, r0.xyyy
sample_resource(1)_sampler(0) r2.x___, r0.xyyy
mov o0.x___, r1.x
mov o0._y__, r2.x
end
