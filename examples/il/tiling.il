; How does a compute kernel sample, and when does tiling show?
;
; vaTid is one integer, and `sample` takes floats: (id mod width, id div width). The sampler hides
; the layout, so these two give the same result:
;
;   taiga exec tiling.il --global 64 cb0=uint:8 'i0=float4[8,8]:iota' 'g=float4[8,8]'
;   taiga exec tiling.il --global 64 cb0=uint:8 'i0=float4[8,8]:iota' 'g=float4[8,8]' --tiled i0
;
; g[] does not. In a tiled resource its elements 0 to 3 are (0,0), (1,0), (0,1) and (1,1):
;
;   taiga exec tiling.il --global 64 cb0=uint:8 'i0=float4[8,8]:iota' 'g=float4[8,8]' --tiled g
il_cs_2_0
dcl_num_thread_per_group 64
dcl_cb cb0[1]
dcl_resource_id(0)_type(2d,unnorm)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
umod r0.x___, vaTid.x, cb0[0].x
udiv r0._y__, vaTid.x, cb0[0].x
utof r0.xy__, r0
sample_resource(0)_sampler(0) r1, r0.xyyy
mov g[vaTid.x], r1
end
